import gzip
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import networkx as nx
import pandas as pd
import pyoxigraph as ox
import pytest

import ontokit
from ontokit import InputError
from tests.graphs.clinic import EX, HEAD, listed, turtle

SMALL = """:ann a :Patient ; :age 61 ; :takes :pill . :bob a :Patient ; :age 7.5 .
:pill a :Statin . :Statin rdfs:subClassOf :Drug ."""
XML = f'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="{EX}">\n'
ANN = f'<rdf:Description rdf:about="{EX}ann">\n'


def table_of(source, *nodes, **options):
    return ontokit.graph(source, listed(*nodes or ("ann", "bob")), "node", **options).table


def links(text):
    rows = [line.split() for line in text.split(",")]
    return pd.DataFrame(rows, columns=["Subject", "Predicate", "Object"])


def without_digests(table):
    return table.replace(r"_[0-9a-f]{8}\b", "", regex=True)


@pytest.mark.parametrize("ending", ["nt", "rdf", "jsonld", "ttl"])
def test_every_format_gives_the_same_table_when_gzipped(tmp_path, ending):
    triples = ox.parse(HEAD + SMALL, ox.RdfFormat.TURTLE)
    path = tmp_path / f"graph.{ending}.gz"
    path.write_bytes(
        gzip.compress(ox.serialize(triples, format=ox.RdfFormat.from_extension(ending)))
    )
    assert table_of(path).equals(table_of(turtle(tmp_path, SMALL, "turtle.owl")))


def test_a_table_of_links_and_a_networkx_graph_read_as_rdf_does(tmp_path):
    expected = without_digests(table_of(turtle(tmp_path, SMALL)))
    table = links(
        "ann type Patient, bob rdf:type Patient, ann age 61, bob age 7.5, bob age ?, "
        "ann takes pill, ann takes pill, pill a Statin, Statin subClassOf Drug"
    )
    network = nx.MultiDiGraph([("ann", "pill", "takes", {}), ("Statin", "Drug", "subClassOf", {})])
    network.add_nodes_from([("ann", {"age": 61}), ("bob", {"age": 7.5})], type="Patient")
    network.add_node("pill", type=["Statin"])
    assert expected["takes"].tolist() == ["Drug;Statin;pill", ""]
    assert without_digests(table_of(table)).equals(expected)
    assert without_digests(table_of(network)).equals(expected)


def test_the_blank_nodes_of_two_files_stay_apart(tmp_path):
    files = [turtle(tmp_path, f":ann :visit _:v . _:v :pulse {n} .", f"{n}.ttl") for n in (60, 80)]
    assert table_of(files, "ann")["number of visit"].tolist() == [2]


def test_numbers_that_could_name_nodes_are_asked_about():
    table = links("1 age 2, 2 age 3, 3 age 2, 1 knows 3")
    with pytest.raises(InputError, match="age, knows could be numbers or the names of nodes"):
        table_of(table, "1")
    made = table_of(table, "1", numeric="age", nominal="knows")
    assert made[["age", "knows/age"]].to_numpy().tolist() == [[2, 2]]
    assert "age/age" not in made


def test_a_table_may_have_decimal_commas_but_no_text_among_numbers():
    table = links("ann k 1, bob k 2, cy k 3")
    assert table_of(table.assign(Object=["4,5", "4", "3"]))["k"].tolist() == [4.5, 4]
    with pytest.raises(InputError, match=r"In k, 'high' stands among numbers.*--nominal k"):
        table_of(table.assign(Object=["4", "5", "high"]))


def test_names_that_look_alike_in_a_table_are_one_or_are_warned_of(caplog):
    table = links("ann takes cr\u00e8me, bob takes cre\u0300me, Ann age 3")
    assert table_of(table)["takes"].nunique() == 1
    assert "'Ann' and 'ann' look alike" in caplog.text


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("bad.ttl", f"{HEAD}:ann :age 1 .\n:ann :age .\n", 4),
        ("cut.rdf", f"{XML}{ANN}<e:age>1</e:age></rdf:Description>", 3),
        ("bad.owl", f"{XML}{ANN}<age>1</age>\n</rdf:Description>\n</rdf:RDF>", 3),
        ("bad.jsonld", '{"@id": "a",\n"b":}', 2),
    ],
)
def test_a_syntax_error_has_its_line(tmp_path, name, text, line):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}, line {line}: "):
        table_of(tmp_path / name)


def test_a_packed_file_that_is_cut_short_is_refused(tmp_path):
    (tmp_path / "g.ttl.gz").write_bytes(gzip.compress((HEAD + SMALL).encode())[:-20])
    with pytest.raises(InputError, match="cut short"):
        table_of(tmp_path / "g.ttl.gz")


def test_deep_nesting_is_refused(tmp_path):
    (tmp_path / "g.jsonld").write_text(f'{{"{EX}k":' * 50_000 + "1" + "}" * 50_000)
    with pytest.raises(InputError, match="nested too deeply"):
        table_of(tmp_path / "g.jsonld")


def test_entities_do_not_expand_without_limit(tmp_path):
    entities = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(7))
    text = f'<!DOCTYPE r [<!ENTITY e0 "0123456789">{entities}]>{XML}{ANN}<e:k>&e7;</e:k>'
    (tmp_path / "g.rdf").write_text(text + "</rdf:Description></rdf:RDF>")
    with pytest.raises(InputError, match="amplification"):
        table_of(tmp_path / "g.rdf", "ann")


def test_no_import_context_or_entity_is_fetched(tmp_path):
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/more"
        imports = f":ann :age 1 . :graph <http://www.w3.org/2002/07/owl#imports> <{url}> ."
        assert table_of(turtle(tmp_path, imports), "ann")["age"].tolist() == [1]
        (tmp_path / "g.jsonld").write_text(f'{{"@context": "{url}", "@id": "ann", "age": 1}}')
        with pytest.raises(InputError, match="@context, which is not fetched"):
            table_of(tmp_path / "g.jsonld", "ann")
        body = f"{XML}{ANN}<e:k>&more;</e:k></rdf:Description></rdf:RDF>"
        (tmp_path / "g.rdf").write_text(f'<!DOCTYPE r [<!ENTITY more SYSTEM "{url}">]>{body}')
        with pytest.raises(InputError, match=r"g\.rdf, line"):
            table_of(tmp_path / "g.rdf", "ann")
        server.shutdown()
    assert not asked
