from spherekernels.pipeline.logs import running_jobs


def test_a_file_that_a_job_is_writing_is_no_job(tmp_path):
    for job in ("save", "digits/gram"):
        (drafts := tmp_path / f"{job}.a1b2.partial").mkdir(parents=True)
        (drafts / ".model.npz.partial").touch()
        (tmp_path / f"{job}.log").write_text("at work\n")
    assert running_jobs(tmp_path, 0) == {"save": ["at work"], "digits/gram": ["at work"]}
