import gzip
import shutil
import zipfile

import pytest

from learner.errors import InputError
from ontokit.mirror import load
from ontokit.mirror.loaders import rrf
from tests.mirror.releases import FILES, atom, contents, write_release


@pytest.fixture
def target(tmp_path):
    return tmp_path / "mirror.sqlite"


def test_quotes_and_words_for_nothing_stay_text(clean):
    assert {'"Dog", it\'s \\N 100%', "NA", "Sjögren"} <= {row.str for row in clean["mrconso"]}


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.rstrip(),
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"\n", b"\n\n"),
    ],
    ids=["crlf", "no final newline", "byte-order mark", "empty lines"],
)
def test_resaved_files_load_alike(meta, target, clean, resave):
    for path in meta.iterdir():
        path.write_bytes(resave(path.read_bytes()))
    load(meta, db=target)
    assert contents(target) == clean


def test_gzipped_files_load_alike(meta, target, clean):
    for path in list(meta.iterdir()):
        path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    assert load(meta, db=target).sources["ZOO"].release == "2031AB"
    assert contents(target) == clean


def zipped_release(tmp_path):
    write_release(tmp_path / "download/2030AA/META", MRDOC=None)
    write_release(tmp_path / "download/2030AA/META/CHANGE", MRCONSO=None, MRREL=["other"])
    return shutil.make_archive(tmp_path / "umls", "zip", tmp_path / "download")


def test_nlms_zip_loads_alike_packed_or_not(tmp_path, target, clean):
    for source in (zipped_release(tmp_path), tmp_path / "download", tmp_path / "download/2030AA"):
        assert load(source, db=target).sources["ZOO"].release == "2030AA"
        assert contents(target) == clean


def test_rows_that_straddle_blocks_stay_whole(meta, target, clean, monkeypatch):
    monkeypatch.setattr(rrf, "_BLOCK_BYTES", 70)
    load(meta, db=target)
    assert contents(target) == clean


def test_only_atoms_and_links_are_required(tmp_path, target):
    meta = write_release(tmp_path / "m", MRREL=[], MRSTY=None, MRRANK=None, MRCUI=None, MRDOC=None)
    assert load(meta, db=target).sources["ZOO"].atoms == 3
    (meta / "MRREL.RRF").unlink()
    with pytest.raises(InputError, match=r"has no MRREL\.RRF"):
        load(meta, db=target)


@pytest.mark.parametrize("block", [70, 1 << 20])
@pytest.mark.parametrize(
    ("row", "fault"),
    [
        (b"CL7|ENG|P|", "3 fields that end in a pipe, not 18"),
        (atom("CL7", "a|b").encode(), "19 fields"),
        (atom("CL7", "Cat").encode() + b"x", "does not end in a pipe"),
        (atom("CL7", "Café").encode("latin-1"), "not UTF-8"),
        (atom("CL7", "a\0b").encode(), "not UTF-8"),
        (atom("", "Cat").encode(), "CUI is empty"),
        (b"x" * 3_000_000, "longer than"),
    ],
    ids=range(7),
)
def test_a_bad_row_is_named_by_file_and_line(meta, target, monkeypatch, block, row, fault):
    monkeypatch.setattr(rrf, "_BLOCK_BYTES", block)
    lines = [line.encode() for line in FILES["MRCONSO"]]
    (meta / "MRCONSO.RRF").write_bytes(b"\n".join([*lines[:4], row, *lines[4:]]))
    with pytest.raises(InputError, match=rf"MRCONSO\.RRF, line 5: .*{fault}"):
        load(meta, db=target)


def test_a_cut_off_zip_is_named(tmp_path, target):
    zipped_release(tmp_path)
    path = tmp_path / "umls.zip"
    path.write_bytes(path.read_bytes()[:-200])
    with pytest.raises(InputError, match=r"umls\.zip is cut off"):
        load(path, db=target)


def test_a_cut_off_gzip_is_named(meta, target):
    plain = meta / "MRREL.RRF"
    (meta / "MRREL.RRF.gz").write_bytes(gzip.compress(plain.read_bytes())[:-12])
    plain.unlink()
    with pytest.raises(InputError, match=r"MRREL\.RRF\.gz is cut off"):
        load(meta, db=target)


@pytest.mark.parametrize("member", ["2030AA-full/2030aa-1-meta.nlm", "2030AA/META/MRREL.RRF.aa.gz"])
def test_the_wrong_download_names_the_right_one(tmp_path, target, member):
    with zipfile.ZipFile(tmp_path / "full.zip", "w") as archive:
        archive.writestr(member, "packed")
        archive.extractall(tmp_path / "full")
    for source in ("full.zip", "full", f"full/{member}"):
        with pytest.raises(InputError, match=r"metathesaurus-full\.zip\)"):
            load(tmp_path / source, db=target)


def test_a_folder_of_several_releases_is_refused(tmp_path, target):
    for release in ("2030AA", "2030AB"):
        write_release(tmp_path / release / "META")
    with pytest.raises(InputError, match="several releases"):
        load(tmp_path, db=target)
