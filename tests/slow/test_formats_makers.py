"""Files that real libraries and LibreOffice make pass whole, and never cut."""

import json
import shutil
import subprocess
from random import Random

import pytest

from vac import Workspace, WriteRefused, formats

ROWS = [{"id": n, "name": f"pear, {n}", "weight": n / 7} for n in range(300)]


def pillow(folder):
    image = pytest.importorskip("PIL.Image")
    frames = [image.frombytes("RGB", (64, 48), Random(n).randbytes(64 * 48 * 3)) for n in range(3)]
    for extension in "png", "jpg", "gif", "webp", "pdf":
        frames[0].save(folder / f"still.{extension}")
    for extension in "png", "gif", "webp", "pdf":
        frames[0].save(folder / f"frames.{extension}", save_all=True, append_images=frames[1:])
    frames[0].save(folder / "progressive.jpeg", progressive=True, optimize=True)
    frames[0].convert("CMYK").save(folder / "print.jpg", comment=b"\xff\xd9")
    frames[0].convert("RGBA").save(folder / "lossless.webp", lossless=True)
    frames[0].convert("P").save(folder / "palette.png")


def matplotlib(folder):
    figure = pytest.importorskip("matplotlib.figure").Figure(figsize=(3, 2))
    figure.subplots().plot([1, 3, 2])
    for extension in "png", "svg", "pdf", "jpg", "webp":
        figure.savefig(folder / f"chart.{extension}")


def openpyxl(folder):
    workbook = pytest.importorskip("openpyxl").Workbook()
    for row in ROWS:
        workbook.active.append(list(row.values()))
    workbook.save(folder / "stock.xlsx")


def python_docx(folder):
    document = pytest.importorskip("docx").Document()
    document.add_heading("Pears")
    document.add_table(3, 3)
    document.save(folder / "report.docx")


def python_pptx(folder):
    slides = pytest.importorskip("pptx").Presentation()
    slides.slides.add_slide(slides.slide_layouts[0]).shapes.title.text = "Pears"
    slides.save(folder / "talk.pptx")


def reportlab(folder):
    canvas = pytest.importorskip("reportlab.pdfgen.canvas")
    for name, options in ("plain", {"pageCompression": 0}), ("locked", {"encrypt": "pear"}):
        page = canvas.Canvas(str(folder / f"{name}.pdf"), **options)
        page.drawString(72, 72, "A PDF ends with %%EOF")
        page.save()


def pyarrow(folder):
    table = pytest.importorskip("pyarrow").Table.from_pylist(ROWS)
    for compression in "none", "zstd":
        path = folder / f"{compression}.parquet"
        pytest.importorskip("pyarrow.parquet").write_table(table, path, compression=compression)


def duckdb(folder):
    rows = pytest.importorskip("duckdb").sql("SELECT range AS id, 'pear' AS name FROM range(300)")
    rows.write_parquet(str(folder / "stock.parquet"))
    rows.write_csv(str(folder / "stock.csv.gz"), compression="gzip")


def libreoffice(folder):
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not installed")
    sources = folder.parent
    (sources / "report.txt").write_text("Pears\n" * 200, encoding="utf-8")
    (sources / "stock.csv").write_text("id,name\n1,pear\n", encoding="utf-8")
    command = ["soffice", f"-env:UserInstallation={(sources / 'profile').as_uri()}", "--headless"]
    for source, targets in ("report.txt", "odt docx pdf png"), ("stock.csv", "ods xlsx"):
        for target in targets.split():
            arguments = ["--convert-to", target, "--outdir", folder, sources / source]
            subprocess.run([*command, *arguments], check=True, capture_output=True, timeout=300)
            assert list(folder.glob(f"*.{target}"))


def standard_library(folder):
    (folder.parent / "tree").mkdir()
    (folder.parent / "tree" / "rows.json").write_text(json.dumps(ROWS), encoding="utf-8")
    for kind in "zip", "gztar", "bztar", "xztar":
        shutil.make_archive(str(folder / "tree"), kind, folder.parent / "tree")


MAKERS = [pillow, matplotlib, openpyxl, python_docx, python_pptx, reportlab, pyarrow, duckdb]


@pytest.mark.parametrize("make", [*MAKERS, libreoffice, standard_library])
def test_a_file_passes_whole_and_never_cut(make, tmp_path):
    folder = tmp_path / "made"
    folder.mkdir()
    make(folder)
    made = {path.name: path.read_bytes() for path in folder.iterdir()}
    assert made
    ws = Workspace(tmp_path / "work", list(made))
    for name, data in made.items():
        # A line end after the last mark of a PDF or an SVG is not part of it.
        size = len(data.rstrip(b"\r\n"))
        for cut in *Random(name).sample(range(1, size), 100), *range(size - 30, size):
            with pytest.raises(WriteRefused):
                ws.write_and_verify(name, data[:cut])
        ws.write_and_verify(name, data)
    state = ws.delivery_state()
    assert state["complete"]
    assert all(state["files"][name]["format"] == formats.name_of(name) for name in made)
