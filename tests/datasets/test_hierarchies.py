import pandas as pd
import pytest
from defusedxml import ElementTree

from deap_mlgen.datasets import Dataset, read_dataset, read_hierarchy, write_dataset

pytestmark = pytest.mark.filterwarnings("error")
GRAPH = {"dog": ["animal", "pet"], "cat": ["animal"]}
PAIRS = "animal,dog\npet,dog\nanimal,cat\n"


@pytest.mark.parametrize(
    "text",
    [
        PAIRS,
        "\ufeff" + PAIRS.replace("\n", "\r\n\r\n").replace(",", " ; "),
        "# our taxonomy\n" + PAIRS.replace(",", "\t"),
        "Taxonomy, 2024\nParent,Child\n" + PAIRS,
        "source,target\n" + PAIRS,
        "Category,Sub-category\n" + PAIRS,
        "subclass,superclass\ndog,animal\ndog,pet\ncat,animal\n",
        "child,parent\ndog,animal\ndog,pet\ncat,animal\n",
        "id,parent_id\ndog,animal\ndog,pet\n,\ncat,animal\n",
    ],
)
def test_pairs_are_read_as_people_save_them(text, tmp_path):
    (tmp_path / "pairs.txt").write_bytes(text.encode())
    assert read_hierarchy(tmp_path / "pairs.txt") == GRAPH


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_pairs_of_numbers_keep_their_spelling_and_a_root_may_stand_alone(suffix, tmp_path):
    frame = pd.DataFrame({"label": [0, 1, 2], "parent": pd.array([None, 0, 1], "Int64")})
    (frame.to_excel if suffix == "xlsx" else frame.to_parquet)(tmp_path / f"pairs.{suffix}", index=False)
    assert read_hierarchy(tmp_path / f"pairs.{suffix}") == {"0": [], "1": ["0"], "2": ["1"]}


def test_a_first_pair_of_numbers_is_no_header(tmp_path):
    (tmp_path / "pairs.txt").write_text("0 1\n0 2\n2 250.10\n")
    assert read_hierarchy(tmp_path / "pairs.txt") == {"1": ["0"], "2": ["0"], "250.10": ["2"]}


@pytest.mark.parametrize(
    ("text", "words"),
    [("a,b,c\nd,e,f\n", "two columns"), ("a,b\nc,d\ne,f,g\n", "line 3"), ("parent,child\n", "no pairs")],
)
def test_a_table_of_other_than_pairs_is_refused(text, words, tmp_path):
    (tmp_path / "pairs.csv").write_text(text)
    with pytest.raises(ValueError, match=f"pairs.csv.*{words}"):
        read_hierarchy(tmp_path / "pairs.csv")


def test_the_xml_file_alone_keeps_a_graph_and_is_a_tree_to_other_readers(tmp_path):
    names, parents = ["a", "?>--\xe9", "c"], {"c": ("a", "?>--\xe9")}
    write_dataset(Dataset([[0.5]], [[1, 1, 1]], label_names=names, label_parents=parents), tmp_path / "d.arff")
    assert read_dataset(tmp_path / "d.arff", labels=tmp_path / "d.xml").label_parents == parents
    tops = ElementTree.parse(tmp_path / "d.xml").getroot()
    assert {top.get("name"): [label.get("name") for label in top] for top in tops} == {"a": ["c"], names[1]: []}


def test_an_xml_file_with_another_graph_is_not_kept_for_ours(tmp_path):
    graph, tree = (Dataset([[0.5]], [[1, 1, 1]], label_parents={"y2": above}) for above in (["y0", "y1"], "y0"))
    write_dataset(graph, tmp_path / "d.arff")
    write_dataset(graph, tmp_path / "d.arff")
    with pytest.raises(ValueError, match="does not describe these labels"):
        write_dataset(tree, tmp_path / "d.arff")
