"""OpenML's answers, as scikit-learn recorded them, replayed on a loopback server."""

import gzip
import hashlib
import json
from importlib import resources

import pytest

import trimtab
from trimtab import DataError
from trimtab_plugins.loaders import openml

RECORDINGS = resources.files("sklearn.datasets") / "tests" / "data" / "openml"


@pytest.fixture
def replay(server, monkeypatch):
    """Serve one set at OpenML's own paths, and give its ARFF text."""
    site = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.delenv("TRIMTAB_MIRROR")
    monkeypatch.setattr(openml, "SITE", site)

    def serve(number, **changes):
        folder = RECORDINGS / f"id_{number}"
        answer = json.loads(gzip.decompress((folder / f"api-v1-jd-{number}.json.gz").read_bytes()))
        about = answer["data_set_description"]
        path = "/data/" + about["url"].partition("/data/")[2]
        about |= {"url": site + path, **changes}
        [arff] = (each for each in folder.iterdir() if each.name.endswith(".arff.gz"))
        server.files[f"/api/v1/json/data/{number}"] = json.dumps(answer).encode()
        server.files[path] = gzip.decompress(arff.read_bytes())
        return server.files[path].decode()

    return serve


def data_lines(arff):
    lines = arff.lower().partition("@data")[2].splitlines()
    return [line for line in lines if line.strip() and not line.startswith("%")]


@pytest.mark.parametrize(
    ("number", "target"),
    [
        *((3, "class"), (61, "class"), (62, "type"), (292, "Y")),
        *((1119, "class"), (1590, "class"), (40675, "class"), (40945, "survived")),
        (42585, "species"),
    ],
)
def test_every_row_and_the_default_target(replay, number, target):
    rows = len(data_lines(replay(number)))
    dataset = trimtab.load(f"openml:{number}")
    assert (dataset.y.name, len(dataset.y)) == (target, rows)


def test_titanic_is_downloaded_once(replay, server):
    replay(40945)
    for _ in range(2):
        dataset = trimtab.load("openml:40945", drop=["boat", "body"])
        assert (dataset.name, dataset.positive) == ("Titanic", "1")
        assert dataset.y.value_counts().to_dict() == {"0": 809, "1": 500}
        assert dataset.X["age"].isna().sum() == 263 and "boat" not in dataset.X
    assert "/d/40945; licence: Public" in dataset.credit
    assert list(server.hits.values()) == [1, 1]


def test_a_label_that_a_sparse_row_omits_is_the_first_level(replay, server):
    whole = replay(292)
    labels = [line.split()[1].rstrip(",") for line in data_lines(whole)]
    [path] = (path for path in server.files if path.startswith("/data/"))
    shorter = whole.replace("{0 1,", "{").encode()  # as Weka writes the first level
    replay(292, md5_checksum=hashlib.md5(shorter).hexdigest())
    server.files[path] = shorter
    dataset = trimtab.load("openml:292")
    assert dataset.y.tolist() == labels and labels.count("1") == 38
    assert "deactivated" in dataset.notices[0]


def test_ignored_attributes_and_row_ids_are_no_features(replay):
    replay(62), replay(1119), replay(61, ignore_attribute=["sepallength", "petalwidth"])
    assert trimtab.load("openml:62").roles["animal"] == "dropped"
    assert "animal" in trimtab.load("openml:62", categorical=["animal"]).X
    assert trimtab.load("openml:1119").roles["ID"] == "id"
    assert list(trimtab.load("openml:61").X) == ["sepalwidth", "petallength"]


@pytest.mark.parametrize(("number", "targets"), [(42074, 0), (40589, 6)])
def test_without_a_single_target(replay, number, targets):
    replay(number)
    with pytest.raises(DataError, match=f"names {targets} target columns.*target ="):
        trimtab.load(f"openml:{number}")


def test_a_chosen_target(replay):
    replay(40589)
    assert trimtab.load("openml:40589", target="sad.lonely").y.name == "sad.lonely"


@pytest.mark.parametrize("data_id", ["credit-g", "0", "-3", "1.5"])
def test_a_bad_id_is_not_sent(replay, server, data_id):
    with pytest.raises(DataError, match="must be a whole number"):
        trimtab.load(f"openml:{data_id}")
    assert not server.hits


def test_a_wrong_answer_is_refused_and_not_cached(replay, cache, tmp_path):
    with pytest.raises(DataError, match="404"):
        trimtab.load("openml:61")
    for change, message in ({"md5_checksum": "0"}, "MD5"), ({"url": str(tmp_path)}, "description"):
        replay(61, **change)
        with pytest.raises(DataError, match=message):
            trimtab.load("openml:61")
    assert not cache.exists()


def test_a_mirror_stands_in(replay, server, monkeypatch, tmp_path):
    replay(61)
    (folder := tmp_path / "openml" / "61").mkdir(parents=True)
    for name, content in zip(["description.json", "iris.arff"], server.files.values(), strict=True):
        (folder / name).write_bytes(content)
    monkeypatch.setenv("TRIMTAB_MIRROR", str(tmp_path))
    assert trimtab.load("openml:61").X.shape == (150, 4)
    assert not server.hits


def test_a_mirror_folder_with_only_the_file(replay, tmp_path, monkeypatch):
    (folder := tmp_path / "openml" / "61").mkdir(parents=True)
    (folder / "iris.arff").write_text(replay(61))
    served = trimtab.load("openml:61")
    monkeypatch.setenv("TRIMTAB_MIRROR", str(tmp_path))
    dataset = trimtab.load("openml:61")
    assert dataset.X.equals(served.X) and dataset.y.equals(served.y)
    assert "no description.json" in dataset.notices[0]
