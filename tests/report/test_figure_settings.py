import numpy as np
import pytest
from matplotlib import rc_context, rcParams
from PIL import Image
from pypdf import PdfReader

from spherekernels.base.errors import InputError
from spherekernels.cli.published import redraw
from spherekernels.report.chapter import plot
from spherekernels.report.style import panels, save, save_for_page, use_style
from spherekernels.steps.figures import Drawing
from spherekernels.study.stages import FigureSettings
from studies import resolved


@plot("rows")
def line(tables):
    figure, (ax,) = panels(1, height=1.55, width=3)
    ax.plot([0, 1])
    return figure


def drawn(folder, **settings):
    Drawing({"rows": [1]}, folder, FigureSettings(**settings)).all([line])
    return {path.suffix: path for path in (folder / "figures").iterdir()}


def test_each_format_has_the_resolution_and_the_same_bytes_every_time(tmp_path):
    formats = ["pdf", "png", "svg", "tiff"]
    first, second = (drawn(tmp_path / name, formats=formats, dpi=300) for name in "ab")
    assert all(first[f".{end}"].read_bytes() == second[f".{end}"].read_bytes() for end in formats)
    png, tiff = Image.open(first[".png"]), Image.open(first[".tiff"])
    assert png.size == tiff.size == (900, 600)
    assert (tiff.mode, tiff.info["dpi"], tiff.info["compression"]) == (
        "RGB",
        (300, 300),
        "tiff_lzw",
    )
    assert Image.open(tmp_path / "a" / "work" / "pictures" / "line.png").size == (600, 400)


def test_a_style_file_wins_over_our_style_and_stays_inside_the_drawing(tmp_path):
    (style := tmp_path / "a.mplstyle").write_text("axes.facecolor: red\n")
    pixels = np.asarray(Image.open(drawn(tmp_path, style=style)[".png"]).convert("RGB"))
    assert (pixels == [255, 0, 0]).all(axis=2).mean() > 0.5
    assert rcParams["axes.facecolor"] != "red"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("font.size: 8\nfont.sise: 9\n", r"font\.sise.*a\.mplstyle, line 2"),
        ("font.size: big\n", r"a\.mplstyle.*line 1"),
        ("text.usetex: true\n", "usetex"),
        ("font.family: No Such Font\n", "none of its fonts is installed"),
        (None, "there is no file"),
    ],
)
def test_a_style_that_would_not_apply_stops_the_study_before_any_job(tmp_path, text, message):
    style = tmp_path / "a.mplstyle"
    if text:
        style.write_text(text)
    config = {"study": "s", "datasets": {"d": {"loader": "digits"}}, "figures": {"style": style}}
    with pytest.raises(InputError, match=f"my.yaml: At figures.style: .*{message}"):
        resolved(config)


def test_a_style_s_base_size_scales_all_text_that_it_does_not_size_itself():
    with rc_context():
        use_style({"font.size": 16.0, "legend.fontsize": 5.0})
        names = ("axes.labelsize", "xtick.labelsize", "legend.fontsize")
        assert [rcParams[name] for name in names] == [16, 14, 5]


@pytest.mark.parametrize(("dpi", "pixels"), [(None, (450, 300)), (300, (900, 600))])
def test_a_style_sets_the_resolution_unless_the_config_does_and_never_the_width(
    tmp_path, dpi, pixels
):
    (style := tmp_path / "a.mplstyle").write_text("savefig.bbox: tight\nsavefig.dpi: 150\n")
    assert Image.open(drawn(tmp_path, style=style, dpi=dpi)[".png"]).size == pixels


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("figure: {dpi: 600}", "Unknown key 'figure'.*Did you mean 'figures'"),
        ("figures: {format: [pdf]}", "Unknown key 'format' at figures"),
    ],
)
def test_redrawing_refuses_a_misspelt_key(tmp_path, text, message):
    (config := tmp_path / "my.yaml").write_text(text)
    with pytest.raises(InputError, match=f"my.yaml: {message}"):
        redraw(tmp_path, str(config))


def test_the_page_s_picture_keeps_white_and_a_pale_cell_apart(tmp_path):
    figure, (ax,) = panels(1, height=1.55, width=3)
    ax.imshow([[2, 100]], "Blues", vmin=0)
    save_for_page(figure, tmp_path / "cells.png")
    picture = Image.open(tmp_path / "cells.png").convert("RGB")
    assert picture.getpixel((0, 0)) == (255, 255, 255) != picture.getpixel((200, 200))


def test_a_pdf_embeds_its_font_also_for_letters_that_are_not_common(tmp_path):
    with rc_context():
        use_style()
        figure, (ax,) = panels(1, height=1.55, width=3)
        ax.set_title("θ ≤ ж")
        save(figure, tmp_path / "letters.pdf")
    assert "θ≤ж" in "".join(PdfReader(tmp_path / "letters.pdf").pages[0].extract_text().split())
    assert b"/Type3" not in (tmp_path / "letters.pdf").read_bytes()
