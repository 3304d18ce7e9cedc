from spherekernels.pipeline.digests import source_files
from studies import ROOT


def test_every_template_counts_as_the_report_s_source():
    templates = (ROOT / "src/spherekernels/report/templates").rglob("*")
    found = {path.name for path in source_files("spherekernels.steps.report")}
    assert {path.name for path in templates if path.is_file()} <= found
    assert "explorer" not in found
