import gzip
import io
import shutil
import tarfile
import zipfile

import numpy as np
import pytest

from ascend_viewer import ProfileError, open_profile
from ascend_viewer.readers.discovery import allowance, archives
from ascend_viewer.store.profiles import open_profiles
from tests.support.exports import (
    codes_of,
    kernels_csv,
    only_profile,
    only_rank,
    trace_json,
    write,
    write_rank,
)


def packed(folder, form="zip"):
    archive = shutil.make_archive(str(folder), form, folder.parent, folder.name)
    shutil.rmtree(folder)
    return archive


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as package:
        for name, data in files.items():
            package.writestr(name, data)
    return content.getvalue()


def tarred(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as package:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            package.addfile(member, io.BytesIO(data))
    return content.getvalue()


@pytest.mark.parametrize("form", ["zip", "tar", "gztar", "xztar"])
def test_an_archive_opens_like_its_folder_and_is_unpacked_once(tmp_path, form):
    for rank in (0, 1):
        write_rank(tmp_path / f"运行 1/w{rank}", rank, rank)
    archive = packed(tmp_path / "运行 1", form)
    first, again = only_profile(archive), only_profile(archive)
    assert [(rank.rank_id, len(rank.operators)) for rank in first.ranks] == [(0, 3), (1, 3)]
    assert (str(first.path), first.notices) == (archive, [])
    assert first.ranks[0].sources == again.ranks[0].sources


def test_ranks_packed_one_by_one_are_one_run(tmp_path):
    for rank in (0, 1):
        packed(write_rank(tmp_path / f"w{rank}", rank, rank), "gztar")
    assert [rank.rank_id for rank in only_profile(tmp_path).ranks] == [0, 1]


def test_a_gzipped_file_stays_with_its_rank(tmp_path):
    write_rank(tmp_path, 0)
    trace = gzip.compress(trace_json().encode())
    write(tmp_path / "ASCEND_PROFILER_OUTPUT/trace_view.json.gz", trace)
    rank = only_rank(tmp_path)
    assert (len(rank.operators), len(rank.table("tasks"))) == (3, 1)
    assert len(only_rank(write(tmp_path / "x.gz", gzip.compress(kernels_csv().encode()))).operators)


def test_archives_beside_their_content_or_of_something_else_are_left_alone(tmp_path, empty_cache):
    write_rank(tmp_path / "drop/run", 0)
    shutil.make_archive(str(tmp_path / "drop/run"), "zip", tmp_path / "drop/run")
    write(tmp_path / "drop/letters.zip", zipped({"letter.txt": "Dear all"}))
    assert len(open_profiles([tmp_path / "drop"])) == 1
    assert not (empty_cache / "unpacked").exists()


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_no_entry_escapes(tmp_path, empty_cache, pack):
    names = ("../../../../../up.csv", f"{tmp_path}/absolute.csv", "..\\..\\..\\..\\back.csv")
    archive = write(tmp_path / "a", pack(dict.fromkeys(names, kernels_csv().encode())))
    assert len(open_profiles([archive])) == 3
    assert all("content" in file.parts for file in tmp_path.rglob("*.csv"))


@pytest.mark.parametrize("pack", [zipped, tarred, lambda files: gzip.compress(files["a.csv"])])
def test_what_expands_past_the_limit_is_refused(tmp_path, empty_cache, monkeypatch, pack):
    monkeypatch.setattr(allowance, "ALWAYS_ALLOWED_BYTES", 2**20)
    with pytest.raises(ProfileError, match=r"large\.zip.*limit of 500 times"):
        open_profile(write(tmp_path / "large.zip", pack({"a.csv": bytes(2**23)})))
    assert list((empty_cache / "unpacked").iterdir()) == []


def test_nesting_has_a_limit(tmp_path):
    content = kernels_csv()
    for _level in range(archives.MAX_NESTING):
        content = zipped({"inner": content})
    assert len(only_rank(write(tmp_path / "a.zip", content)).operators) == 3
    with pytest.raises(ProfileError, match="nested in 3 archives"):
        open_profile(write(tmp_path / "b.zip", zipped({"inner": content})))


def test_a_cut_archive_opens_as_far_as_it_goes(tmp_path):
    files = {"list.csv": kernels_csv().encode(), "noise": np.random.default_rng(0).bytes(50_000)}
    profile = only_profile(write(tmp_path / "cut.tgz", tarred(files)[:-9000]))
    assert len(profile.ranks[0].operators) == 3
    assert codes_of(profile) == {"archive-damaged": None}
    with pytest.raises(ProfileError, match=r"cut\.zip could not be unpacked"):
        open_profile(write(tmp_path / "cut.zip", zipped(files)[:-9000]))


def test_names_packed_in_gbk_stay_readable(tmp_path):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w", format=tarfile.GNU_FORMAT, encoding="gbk") as tar:
        tar.add(write(tmp_path / "a.csv", kernels_csv()), "性能.csv")
    assert (
        only_rank(write(tmp_path / "a.tar", content.getvalue())).sources[0].path.name == "性能.csv"
    )


def test_archives_inside_an_archive_share_its_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(allowance, "MAX_EXPANDED_BYTES", 2**20)
    inner = gzip.compress(bytes(2**19))
    with pytest.raises(ProfileError, match="expands past the limit"):
        open_profile(write(tmp_path / "a.zip", zipped({f"{n}.gz": inner for n in range(3)})))


def test_a_stream_is_judged_by_the_part_read_so_far(tmp_path, monkeypatch):
    monkeypatch.setattr(allowance, "ALWAYS_ALLOWED_BYTES", 2**20)
    # In newer Pythons, gzip reads 128 KiB ahead. The zeros are over 500 times that.
    content = bytes(70 * 2**20) + np.random.default_rng(0).bytes(2**18)
    with pytest.raises(ProfileError, match="limit of 500 times"):
        open_profile(write(tmp_path / "a.gz", gzip.compress(content)))


def test_a_zip_of_too_many_files_is_refused_before_they_are_listed(tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 2)
    monkeypatch.setattr(allowance, "MAX_ENTRIES", 4)
    with zipfile.ZipFile(tmp_path / "many.zip", "w") as package:
        for number in range(5):
            package.writestr(str(number), "")
    monkeypatch.delattr(zipfile, "ZipFile")
    with pytest.raises(ProfileError, match="limit of 4 files"):
        open_profiles([tmp_path / "many.zip"])


@pytest.mark.parametrize(
    "name", ["长" * 200 + "/k.csv", "d/" * 1500 + "k.csv"], ids=["long", "deep"]
)
def test_names_that_the_file_system_would_refuse(tmp_path, name):
    with zipfile.ZipFile(tmp_path / "profile.zip", "w") as package:
        package.writestr(name, kernels_csv())
    assert len(only_rank(tmp_path / "profile.zip").operators) == 3


def test_a_crowded_tar_is_counted_before_the_rest_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "_COUNTED_FROM_ENTRIES", 0)
    monkeypatch.setattr(allowance, "MAX_ENTRIES", 4)
    for count in (4, 5):
        with tarfile.open(tmp_path / f"{count}.tgz", "w:gz") as package:
            for number in range(count):
                file = write(tmp_path / "k.csv", kernels_csv(later_s=number))
                package.add(file, f"k_slice_{number}.csv")
    assert len(only_rank(tmp_path / "4.tgz").operators) == 12
    monkeypatch.delattr(archives._Unpacking, "_write")
    with pytest.raises(ProfileError, match="limit of 4 files"):
        open_profiles([tmp_path / "5.tgz"])
