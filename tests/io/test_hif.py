import json

import jsonschema
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import members, put

import hyperweft as hw
from hyperweft.io import hif_scan, json_rows

FULL = {
    "network-type": "directed",
    "metadata": {"title": "Zoë", "nested": {"list": [1, None]}},
    "nodes": [
        {"node": "1", "weight": 2.5, "attrs": {"weight": "heavy", "age": 3, "gap": None}},
        {"node": 1, "weight": 1, "attrs": {"age": 4.5, "tags": ["a", "b"]}},
        {"node": "alone", "weight": 0},
    ],
    "edges": [
        {"edge": 1, "weight": -3, "attrs": {"attrs.weight": 1}},
        {"edge": "empty", "weight": 1},
    ],
    "incidences": [
        {"edge": 1, "node": "1", "weight": 4, "direction": "tail", "attrs": {"head": "x"}},
        {"edge": 1, "node": 1, "weight": 5, "direction": "tail"},
        {"edge": 1, "node": 1, "weight": 6, "direction": "head", "attrs": {"role": "made"}},
    ],
}
CAUSES = {
    "bad_edge_field": "edges.0. has the unknown field 'test'",
    "bad_edge_without_id": "lacks the field 'edge'",
    "bad_incidence_field": "incidences.0. has the unknown field 'test'",
    "bad_network_type": "network-type must be",
    "bad_node_field": "nodes.0. has the unknown field 'test'",
    "bad_node_float": "string or an integer, not 1.23",
    "bad_node_without_id": "lacks the field 'node'",
    "bad_top_level_field": "unknown field 'test'",
    "empty": "lacks the field 'incidences'",
    "extra_fields_with_direction": "unknown field 'extra_field'",
    "invalid_direction_value": "'head' or 'tail', not 'invalid_value'",
    "metadata_as_list": "metadata must be an object",
    "missing_required_field_incidence": "lacks the field 'node'",
    "missing_required_fields_with_direction": "lacks the field 'node'",
    "single_incidence_with_direction_not_in_enum": "not 'side'",
    "single_incidence_with_weight_as_string": "must be a number, not 'hello'",
}


def round_trip(path, folder):
    hw.write(hw.read(path), folder / "back.hif")
    return json.loads((folder / "back.hif").read_text("utf-8"))


def facts(document):
    """Every statement that a document makes, whatever its order."""
    found = {
        json.dumps([key, document[key]]) for key in ("network-type", "metadata") if key in document
    }
    for kind in ("nodes", "edges", "incidences"):
        for record in document.get(kind, []):
            who = kind, record.get("node"), record.get("edge"), record.get("direction")
            found |= {(who, record.get("weight", 1))}
            found |= {(who, key, json.dumps(x)) for key, x in record.get("attrs", {}).items()}
    return found


def test_everything_survives_a_round_trip(tmp_path):
    path = put(tmp_path, "h.json", json.dumps(FULL))
    h = hw.read(path)
    assert (h.vertices.tolist(), members(h)) == (["1", 1, "alone"], [["1", 1], []])
    assert h.pin_attributes["head"].tolist() == [False, True]
    assert h.pin_attributes["weight"].tolist() == [4, 6]
    back = round_trip(path, tmp_path)
    assert [edge["attrs"].pop("weight") for edge in back["edges"]] == [-3, 1]  # A copy, for XGI.
    assert back["edges"][1].pop("attrs") == {}
    assert back == FULL


def test_compliant_files_are_read_and_written_back(shared, tmp_path):
    folder = shared / "data/formats/hif"
    validator = jsonschema.Draft7Validator(json.loads((folder / "hif_schema.json").read_text()))
    paths = [*folder.glob("compliant/*.json"), *folder.glob("examples/*.json")]
    assert len(paths) == 18
    for path in paths:
        back = round_trip(path, tmp_path)
        validator.validate(back)
        assert facts(json.loads(path.read_text("utf-8").replace("NaN", "null"))) <= facts(back), (
            path.name
        )


@pytest.mark.parametrize("name", CAUSES)
def test_non_compliant_files_are_refused_with_their_cause(shared, name):
    with pytest.raises(hw.FormatError, match=CAUSES[name]):
        hw.read(shared / f"data/formats/hif/non-compliant/{name}.json")


def test_weights_as_xgi_writes_them(tmp_path):
    import xgi

    network = xgi.Hypergraph([[1, 2], [2, 3]])
    network.set_edge_attributes({0: 7}, "weight")
    xgi.write_hif(network, tmp_path / "h.json")
    assert hw.read(tmp_path / "h.json").weights.tolist() == [7, 1]
    round_trip(tmp_path / "h.json", tmp_path)
    assert xgi.read_hif(tmp_path / "back.hif").edges[0] == {"weight": 7}


def test_contradictions_are_noted(tmp_path):
    twice = [{"edge": 0, "node": 0, "weight": weight} for weight in (2, 3)]
    h = hw.read(put(tmp_path, "h.json", json.dumps({"incidences": twice})))
    assert (h.pin_attributes["weight"].tolist(), "listed again" in h.notes[0]) == ([2], True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"incidences": [\n{]}', "line 2: this is not valid JSON"),
        ("[" * 10**5, "nested more than 100"),
        ('{"incidences": [], "metadata": {"a": %s}}' % ("[" * 150 + "]" * 150), "nested more"),
        ('{"incidences": [{"edge": true, "node": 1}]}', "string or an integer, not True"),
        ('{"incidences": [{"edge": "\\ud800", "node": 1}]}', "not valid JSON"),
        ('{"incidences": [{"edge": 1, "node": 1, "weight": 1%s}]}' % ("0" * 400), "too large"),
        (
            json.dumps(
                {"incidences": [], "nodes": [{"node": i, "attrs": {i: 0}} for i in range(4000)]}
            ),
            "4,000 different attributes",
        ),
    ],
    ids=range(7),
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(hw.FormatError, match=message):
        hw.read(put(tmp_path, "h.json", text))


def test_xgi_reads_the_weights_that_we_write(tmp_path):
    xgi = pytest.importorskip("xgi")
    hw.write(hw.Hypergraph.from_edges([[0, 1, 2], [2, 3]], [2.5, 4]), path := tmp_path / "h.json")
    assert xgi.read_hif(path).edges.attrs("weight").asdict() == {0: 2.5, 1: 4}
    assert (hw.read(path).weights.tolist(), hw.read(path).edge_attributes) == ([2.5, 4], {})


IDS = st.sampled_from([0, 1, 2, -7, 2.0, 2**70, "a", "a b", "é", '"},{', "\\"])
FIELDS = {
    "weight": st.sampled_from([1, 2.5, -1e-9, float("nan")]),
    "attrs": st.sampled_from([{}, {"x": 1}, {"x": [{"node": 1}, {"edge": 2}], "head": None}]),
}
SIDE = {"direction": st.sampled_from(["head", "tail"])}
DOCUMENTS = st.fixed_dictionaries(
    {
        "incidences": st.lists(
            st.fixed_dictionaries({"node": IDS, "edge": IDS}, optional=FIELDS | SIDE), max_size=9
        )
    },
    optional={
        "nodes": st.lists(st.fixed_dictionaries({"node": IDS}, optional=FIELDS), max_size=4),
        "edges": st.lists(st.fixed_dictionaries({"edge": IDS}, optional=FIELDS), max_size=4),
        "metadata": st.just({"nodes": [{"node": "]"}]}),
    },
)


def outcome(path, is_scanned):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_rows, "SCANNED_BYTES", 0 if is_scanned else np.inf)
        patch.setattr(hif_scan, "PIECE_BYTES", 20)
        try:
            h = hw.read(path)
        except hw.FormatError as error:
            return str(error)
    named = h.vertex_attributes, h.edge_attributes, h.pin_attributes
    arrays = [sorted((name, repr(x.tolist())) for name, x in each.items()) for each in named]
    return repr([h.vertices, h.edges, members(h), h.weights, h.metadata, h.notes]), arrays


@settings(max_examples=300, deadline=None)
@given(
    DOCUMENTS, st.sampled_from([None, 1]), st.integers(0, 400), st.text('"{}[],:0x \\', max_size=1)
)
def test_the_scanner_agrees_with_the_json_module(tmp_path_factory, document, indent, place, slip):
    text, folder = json.dumps(document, indent=indent), tmp_path_factory.getbasetemp()
    for each in (text, text[:place] + slip + text[place + 1 :]):
        path = put(folder, "scanned.json", each)
        assert outcome(path, True) == outcome(path, False)


def test_the_scanner_takes_every_field():
    rest, found = hif_scan.scan_hif(json.dumps(FULL).encode())
    assert json.loads(rest) == FULL | {"nodes": [], "edges": [], "incidences": []}
    assert found["incidences"].fields_of(2) == {"weight": 6, "direction": "head", "role": "made"}


@pytest.mark.parametrize("scanned_bytes", [0, 10**6])
def test_a_repeated_key_is_refused(tmp_path, monkeypatch, scanned_bytes):
    monkeypatch.setattr(json_rows, "SCANNED_BYTES", scanned_bytes)
    pins = '"incidences": [{"node": 1, "edge": 2}]'
    with pytest.raises(hw.FormatError, match="'incidences' twice"):
        hw.read(put(tmp_path, "twice.hif", f"{{{pins}, {pins}}}"))
