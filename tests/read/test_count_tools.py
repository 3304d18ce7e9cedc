import numpy as np
import pandas as pd
import pytest

from spherekernels.base.arrays import dense
from spherekernels.base.errors import InputError
from spherekernels.read.new_rows import read_new_rows
from spherekernels.read.reader import read_dataset

# Every layout holds these counts of two features in the samples S1 and S2. A ~ is a tab.
X = [[3, 5], [7, 1]]
U, V = "k__B|g__G|s__u", "k__B|g__G|s__v"
HTSEQ_END = "__no_feature~{0}\n__ambiguous~{0}\n__alignment_not_unique~{0}\n"
STAR_TOP = "N_unmapped~9~9~9\nN_multimapping~4~4~4\nN_noFeature~1~8~2\nN_ambiguous~1~0~1\n"
CLADES = f"k__B~8~8\nk__B|g__G~8~8\n{U}~3~7\n{U}|t__SGB1~3~7\n{V}~5~1\n"
BRACKEN = "name~taxonomy_id~taxonomy_lvl~new_est_reads\n"
MERGED = {
    "HTSeq": "~S1~S2\nu~3~7\nv~5~1\n" + HTSEQ_END.format("9~9"),
    "HTSeq with names": "id~name~S1~S2\nu~A~3~7\nv~B~5~1\n" + HTSEQ_END.format("~9~9"),
    "HTSeq from R": "sample,u,v,X__no_feature,X__ambiguous\nS1,3,5,9,9\nS2,7,1,9,9\n",
    "STAR": "gene~S1~S2\nN_unmapped~9~9\nN_noFeature~2~2\nu~3~7\nv~5~1\n",
    "featureCounts": '# Program:featureCounts v2.0.6; Command:"featureCounts" "-a"\n'
    "Geneid~Chr~Start~End~Strand~Length~bam/S1.sorted.bam~bam/S2Aligned.out.bam\n"
    "100~1;1~10;50~20;70~+;+~32~3~7\n200~2~5~90~-~86~5~1\n",
    "mothur": "label~Group~numOtus~Otu1~Otu2\n0.03~S1~2~3~5~\n0.03~S2~2~7~1~\n",
    "featureCounts from R": '"","Geneid","Length","S1","S2"\n"1","u",32,3,7\n"2","v",86,5,1\n',
    "mothur rearranged": "Otu1~Otu2~Num Otus~GROUP~Label\n3~5~2~S1~0.03\n7~1~2~S2~0.03\n",
    "HTSeq rearranged": "S1~S2~gene\n3~7~u\n5~1~v\n9~9~__no_feature\n17~17~Total\n",
    "mothur count table": "Representative_Sequence~total~S1~S2\nu~10~3~7\nv~6~5~1\n",
    "mothur summary": "taxonomy~total~S1~S2\nRoot~16~8~8\nB;u;~10~3~7\nB;v;~6~5~1\n",
    "HTSeq filtered": "gene~S1~S2\nu~3~7\nv~5~1\n__ambiguous~9~9\n",
    "STAR filtered": "gene~S1~S2\nN_ambiguous~9~9\nu~3~7\nv~5~1\n",
    "featureCounts by folder": "Geneid~Length~S1/Aligned.out.bam~S2/Aligned.out.bam\n"
    "u~32~3~7\nv~86~5~1\n",
    "featureCounts as row names": "Chr~Start~End~Strand~Length~S1~S2\n"
    "u~1~5~9~+~5~3~7\nv~2~1~4~-~4~5~1\n",
    "HUMAnN's unknown": "# Gene Family~S1~S2\nUniRef90_unknown~9~9\n"
    "UniRef90_unknown|g__G.s__u~9~9\nA~3~7\nB~5~1\n",
    "HUMAnN with other strata": "# Pathway~S1~S2\nP1: a|b use~3~7\nP1: a|b use|g__G.s__u~3~7\n"
    "P2~5~1\nP2|Bacteroides~5~1\n",
    "HUMAnN from R": "id,UNMAPPED,A,A.g__G.s__u,B,B.unclassified\nS1,9,3,3,5,5\nS2,9,7,7,1,1\n",
    "Bracken without levels": "name~taxonomy_id~S1_num~S1_frac~S2_num~S2_frac\n"
    "G u~11~3~0.375~7~0.875\nG v~12~5~0.625~1~0.125\n",
    "MetaPhlAn 2": "ID~S1~S2\n#SampleID~Metaphlan2_Analysis~Metaphlan2_Analysis\n" + CLADES,
    "MetaPhlAn 3": "#mpa_v30\nclade_name~NCBI_tax_id~S1_profile~S2_profile\nUNKNOWN~-1~9~9\n"
    f"k__B~2~8~8\n{U}~2|9|11~3~7\n{V}~2|9|12~5~1\n",
    "MetaPhlAn 4": "#mpa_vJan21\nclade_name~S1~S2\nUNCLASSIFIED~9~9\n" + CLADES,
    "MetaPhlAn in rows": f"id,UNCLASSIFIED,k__B,{U},{V}\nS1,9,8,3,5\nS2,9,8,7,1\n",
    "sums at every rank": "#OTU ID~S1~S2\nB~8~8\nB; G~8~8\nB; G; u~3~7\nB; G; v~5~1\n",
    "HUMAnN": "# Pathway~S1_Abundance~S2_Abundance-RELAB\nUNMAPPED~9~9\nUNINTEGRATED~9~9\n"
    "UNINTEGRATED|g__G.s__u~4~4\nP1: 1,4-diol use~3~7\nP1: 1,4-diol use|g__G.s__u~2~6\n"
    "P1: 1,4-diol use|unclassified~1~1\nP2~5~1\n",
    "HUMAnN 4": "# Gene Family HUMAnN v4.0.0.alpha.1 Adjusted CPMs~S1~S2\nREADS_UNMAPPED~9~9\n"
    "A~3~7\nA|s__u.t__SGB1~3~7\nB~5~1\n",
    "Bracken": "name~taxonomy_id~taxonomy_lvl~S1.bracken_num~S1.bracken_frac~S2_num~S2_frac\n"
    "G u~11~S~3~0.375~7~0.875\nG v~12~S~5~0.625~1~0.125\n",
}
SINGLE = {
    "{}.counts.txt": "A1BG~{0}\nTP53~{1}\n" + HTSEQ_END.format(9),
    "{}_ReadsPerGene.out.tab": STAR_TOP + "u~{0}~0~2\nv~{1}~1~2\n",
    "{}/ReadsPerGene.out.tab": STAR_TOP + "u~{0}~0~2\nv~{1}~1~2\n",
    "{}.star_gene_counts.tsv": "# gene-model: GENCODE v36\ngene_id~gene_name~gene_type~unstranded~"
    "stranded_first~stranded_second~tpm_unstranded\nN_unmapped~~~9~9~9~\n"
    "u~A~lncRNA~{0}~1~1~0.5\nv~B~miRNA~{1}~1~1~0.7\n",
    "{}_metaphlan2.txt": f"#SampleID~Metaphlan2_Analysis\nk__B~8\n{U}~{{0}}\n{V}~{{1}}\n",
    "{}_profile.txt": "#mpa_vJan21\n#metaphlan a.fq\n#9 reads processed\n"
    "#SampleID~Metaphlan_Analysis\n#clade_name~NCBI_tax_id~relative_abundance~additional_species\n"
    f"UNCLASSIFIED~-1~9~\nk__B~2~8~\n{U}~2|9|11~{{0}}~k__B|g__G|s__w\n{V}~2|9|12~{{1}}~\n",
    "{}_genefamilies.tsv": "# Gene Family~{2}_Abundance-RPKs\nUNMAPPED~9\nA~{0}\n"
    "A|unclassified~{0}\nB~{1}\n",
    "{}.featurecounts": "Geneid~Length~Aligned.out.bam\nu~32~{0}\nv~86~{1}\n",
    "{}_resaved.txt": "Clade Name~Relative Abundance~Coverage\n" + U + "~{0}~2\n" + V + "~{1}~2\n",
    "{}_resaved.tab": STAR_TOP.replace("~9", "~9.0", 1) + "u~{0}~0~2\nv~{1}~1~2\n",
    "{}.bracken": "name~taxonomy_id~taxonomy_lvl~kraken_assigned_reads~added_reads~new_est_reads~"
    "fraction_total_reads\nG u~11~S~1~2~{0}~0.4\nG v~12~S~1~4~{1}~0.6\n",
}


@pytest.fixture
def write(tmp_path):
    def write(text, name="counts.txt"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(text.replace("~", "\t"))
        return path

    return write


@pytest.fixture
def labels(write):
    return write("sample,class\nS2,b\nS1,a\n", "labels.csv")


@pytest.mark.parametrize("tool", MERGED)
def test_a_tools_table_gives_its_counts_alone_and_says_so(write, labels, tool):
    path = write(MERGED[tool])
    data = read_dataset(path, labels=labels)
    assert (dense(data.X).tolist(), data.y.tolist()) == (X, ["a", "b"])
    assert any("--keep" in note or "--feature-type" in note for note in data.notes)
    assert dense(read_dataset(path, None).X).tolist() == X
    assert dense(read_new_rows(path, data.columns, data.recipe).X).tolist() == X


@pytest.mark.parametrize("name", SINGLE)
def test_files_of_one_sample_are_stacked_under_their_names(write, labels, name):
    paths = [
        write(SINGLE[name].format(*row, id), name.format(id))
        for id, row in zip(("S1", "S2"), X, strict=True)
    ]
    data = read_dataset(paths, labels=labels)
    assert (dense(data.X).tolist(), data.ids.tolist()) == (X, ["S1", "S2"])
    assert dense(read_new_rows(paths[1], data.columns, data.recipe).X).tolist() == X[1:]


def test_a_tools_table_is_known_in_a_sheet_too(write, tmp_path):
    pytest.importorskip("openpyxl")
    frame = pd.read_csv(write(MERGED["featureCounts"]), sep="\t", skiprows=1)
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    assert read_dataset(tmp_path / "a.xlsx", None).X.tolist() == X


def test_a_taxon_that_one_profile_lacks_is_zero_there(write):
    top = "#clade_name~NCBI_tax_id~relative_abundance\nk__B~2~8\n"
    paths = [write(f"{top}{U}~2|1~8\n", "a.txt"), write(f"{top}{V}~2|2~8\n", "b.txt")]
    assert dense(read_dataset(paths, None).X).tolist() == [[8, 0], [0, 8]]


@pytest.mark.parametrize(
    ("text", "options", "first_row"),
    [
        (MERGED["HTSeq"], {"keep": "__ambiguous"}, [3, 5, 9]),
        (MERGED["mothur"], {"keep": "numOtus"}, [2, 3, 5]),
        (MERGED["mothur"], {"ignore": ["label", "numOtus"]}, [3, 5]),
        (MERGED["featureCounts"], {"ignore": ["Start", "Length"]}, [3, 5]),
        (MERGED["MetaPhlAn 4"], {"feature_type": "genus"}, [8]),
        (MERGED["MetaPhlAn 4"], {"feature_type": "all"}, [8, 8, 3, 3, 5]),
        (MERGED["MetaPhlAn 4"], {"keep": ["UNCLASSIFIED", "k__B"]}, [9, 8, 3, 5]),
        (MERGED["HUMAnN"], {"feature_type": "stratified"}, [2, 1]),
        (STAR_TOP + "u~3~1~2\nv~5~1~4\n", {"layer": "stranded_second"}, [2, 4]),
    ],
)
def test_an_option_brings_back_what_was_left_out_also_for_new_rows(write, text, options, first_row):
    data = read_dataset(path := write(text), None, **options)
    assert dense(data.X)[0].tolist() == first_row
    assert dense(read_new_rows(path, data.columns, data.recipe).X)[0].tolist() == first_row


def test_files_of_different_ranks_are_not_stacked(write):
    paths = [write(BRACKEN + "u~1~S~3\n", "a.txt"), write(BRACKEN + "G~2~G~3\n", "b.txt")]
    with pytest.raises(InputError, match=r"a\.txt is read at the level 'S', but b\.txt at 'G'"):
        read_dataset(paths, None)
    top = "#clade_name~relative_abundance\nk__B~8\nk__B|g__G~8\n"
    paths = [write(f"{top}{U}~3\n{V}~5\n", "a.txt"), write(top, "b.txt")]
    with pytest.raises(InputError, match=r"'species', but b\.txt at 'genus'.*--feature-type"):
        read_dataset(paths, None)
    data = read_dataset(paths, None, feature_type="species", drop_zero_rows=True)
    assert (dense(data.X).tolist(), data.ids.tolist()) == (X[:1], ["a"])


def test_two_taxa_of_one_name_are_no_second_sample(write):
    assert read_dataset(write(BRACKEN + "u~1~S~3\nu~2~S~5\n"), None).X.tolist() == X[:1]


def test_a_row_below_the_header_may_hold_the_labels(write):
    path = write("id~S1~S2\nsite~gut~skin\nu~3~7\nv~5~1\n")
    data = read_dataset(path, "site", samples_in="columns")
    assert (data.X.tolist(), [*data.ids, *data.y]) == (X, ["S1", "S2", "gut", "skin"])


def test_a_column_of_bookkeeping_can_be_kept_as_a_sample(write):
    assert read_dataset(write(MERGED["featureCounts"]), None, keep="Length").X.tolist() == [
        [32, 86],
        *X,
    ]


def test_a_parent_that_holds_only_its_own_reads_stays(write):
    text = "#OTU ID~S1~S2\nk__B; g__G~9~0\nk__B; g__G; s__u~3~7\nk__B; g__G; s__v~5~1\n"
    assert np.array_equal(dense(read_dataset(write(text), None).X), [[9, 3, 5], [0, 7, 1]])


def test_a_class_named_like_bookkeeping_is_a_class(write):
    assert read_dataset(write("class,u,v\nUNMAPPED,3,5\nmapped,7,1\n")).X.tolist() == X


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (MERGED["mothur"] + "0.05~S1~1~8\n", {}, "'0.03', '0.05'"),
        ("#Compressed Format: groupIndex,abundance.\n", {}, "compress=f"),
        ("taxlevel~rankID~taxon~daughterlevels~total~S1\n", {}, "every rank"),
        (" 12.50~5~5~U~0~unclassified\n 87.50~35~0~R~1~root\n", {}, "every rank"),
        ("@SampleID:S1\n@@TAXID~RANK~TAXPATH~PERCENTAGE\n2~phylum~2~100\n", {}, "every rank"),
        ("N_unmapped~9~9~9~4~4~4\nu~3~0~3~7~1~6\n", {}, "one column a sample"),
        (BRACKEN + "u~11~S~3\nv~12~S~5\nu~11~S~7\n", {}, "lists 'u' more than once"),
        (MERGED["Bracken"], {"layer": "fraction_total_reads"}, "--layer.*Remove"),
        (MERGED["MetaPhlAn 4"], {"feature_type": "genera"}, "'genus'"),
        (MERGED["HTSeq"], {"keep": "__ambigous"}, "Did you mean '__ambiguous'"),
    ],
)
def test_what_cannot_be_counted_once_is_refused(write, text, options, message):
    with pytest.raises(InputError, match=message):
        read_dataset(write(text), None, **options)


@pytest.mark.parametrize("form", ["json", "hdf5"])
def test_biom_gives_back_what_its_library_wrote(tmp_path, form):
    biom, h5py = pytest.importorskip("biom"), pytest.importorskip("h5py")
    about = [{"site": "gut"}, {"site": "skin"}]
    table = biom.Table(np.array([[3, 7], [5, 1], [0, 2]]), list("uvw"), ["S1", "S2"], None, about)
    if form == "json":
        (tmp_path / "a.biom").write_text(table.to_json("a test"))
    else:
        with h5py.File(tmp_path / "a.biom", "w") as file:
            table.to_hdf5(file, "a test")
    data = read_dataset(tmp_path / "a.biom", "site")
    assert dense(data.X).tolist() == [[3, 5, 0], [7, 1, 2]]
    assert [*data.ids, *data.y, *data.columns] == ["S1", "S2", "gut", "skin", *"uvw"]


def test_a_first_feature_whose_counts_spell_the_ids_stays(write):
    text = "u~1~2\nv~3~4\n" + HTSEQ_END.format("9~9")
    assert read_dataset(write(text), None).X.tolist() == [[1, 3], [2, 4]]


def test_genes_may_be_the_samples_under_a_header_like_a_tools(write, labels):
    path = write("gene_id,length,exons\nS1,3,5\nS2,7,1\n")
    data = read_dataset(path, labels=labels)
    assert data.X.tolist() == read_new_rows(path, data.columns, data.recipe).X.tolist() == X
