import pytest
from lxml import etree
from PIL import Image

from feldpost.formats.exports import Edition, export

SIDECAR = """<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<!-- checked 1998 -->
<rdf:Description rdf:about="uuid:7" xmlns:dc="http://purl.org/dc/elements/1.1/"
 xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:lr="http://ns.adobe.com/lightroom/1.0/"
 xmlns:own="urn:archive:" xmp:Rating="4" own:Shelf="one&#xA;two">
<dc:title><rdf:Alt><rdf:li xml:lang="x-default">Dom &amp; Rhein</rdf:li></rdf:Alt></dc:title>
<own:Donor rdf:parseType="Resource"><own:Name>Museum</own:Name></own:Donor>
<dc:subject><rdf:Bag><rdf:li>Köln</rdf:li><rdf:li>war</rdf:li></rdf:Bag></dc:subject>
<lr:hierarchicalSubject><rdf:Bag><rdf:li>Places|Köln</rdf:li></rdf:Bag></lr:hierarchicalSubject>
</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>"""
KEYWORD_FIELDS = ("XMP-dc:Subject", "XMP-lr:HierarchicalSubject", "XMP-digiKam:TagsList")


@pytest.fixture
def sidecar(scans):
    (scans / "a.tif").write_bytes(b"the master")
    (scans / "a.tif.xmp").write_text(SIDECAR, encoding="utf-8")
    return scans / "a.tif.xmp"


def keywords(path, field="subject"):
    return sorted(etree.parse(path).xpath(f"//*[local-name() = '{field}']/*/*/text()"))


def snapshot(folder):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()
    }


@pytest.mark.parametrize("folder", ["scans", "out"])
def test_exiftool_finds_every_earlier_field_and_the_themes(record, sidecar, tmp_path, exiftool, folder):
    before = exiftool(sidecar)
    records = [
        record("a.tif", "<Love> & co", "Cats/Dogs", card=1),
        record("a.tif", "ships", card=2, source="model", model_confidence=0.5, model="v3"),
    ]
    export("xmp", records, tmp_path / folder)
    after = exiftool(tmp_path / folder / "a.tif.xmp")
    for name in set(before) - {"SourceFile", *KEYWORD_FIELDS}:
        assert after[name] == before[name]
    assert [after[name] for name in KEYWORD_FIELDS] == [
        ["Köln", "war", "<Love> & co", "Cats/Dogs", "ships"],
        ["Places|Köln", "war", "<Love> & co", "Cats/Dogs", "Suggested by feldpost|ships"],
        ["Places/Köln", "war", "<Love> & co", "Cats\u2215Dogs", "Suggested by feldpost/ships"],
    ]
    facts = {"Theme": "ships", "Source": "model", "Confidence": 0.5, "Model": "v3", "Date": "2020-01-02"}
    assert facts.items() <= after["XMP-feldpost:Themes"][2].items()
    assert "ExifTool:Warning" not in after
    assert b"checked 1998" in (tmp_path / folder / "a.tif.xmp").read_bytes()


@pytest.mark.parametrize("folder", ["scans", "out"])
def test_exporting_again_changes_nothing_even_on_another_day(record, sidecar, tmp_path, folder):
    def run(date):
        records = [record(file, "love", source="sheet", date=date) for file in ("a.tif", "box/b.tif")]
        return export("xmp", [*records, record("open.tif")], tmp_path / folder).files

    assert run("2020-01-02") == 2
    first = snapshot(tmp_path)
    assert run("2020-03-04") == 0
    assert snapshot(tmp_path) == first


def test_only_sidecars_change_in_the_scans_folder(record, sidecar, scans, tmp_path):
    before = snapshot(scans)
    export("xmp", [record("a.tif", "love")], tmp_path / "out")
    assert snapshot(scans) == before
    sidecar.chmod(0o664)
    mode = sidecar.stat().st_mode
    export("xmp", [record("a.tif", "love")], scans)
    after = snapshot(scans)
    assert [path for path in after if after[path] != before.get(path)] == [sidecar]
    assert sidecar.stat().st_mode == mode


@pytest.mark.parametrize("folder", ["scans", "out"])
def test_our_keywords_are_replaced_and_the_archives_own_never(record, sidecar, tmp_path, folder):
    target = tmp_path / folder / "a.tif.xmp"
    export("xmp", [record("a.tif", "war", "ships", source="model")], tmp_path / folder)
    export("xmp", [record("a.tif", "love")], tmp_path / folder)
    assert keywords(target) == ["Köln", "love", "war"]
    export("xmp", [record("a.tif")], tmp_path / folder)
    assert keywords(target, "TagsList") == ["Places/Köln", "war"]


def test_a_theme_is_replaced_after_another_program_rewrote_the_sidecar(record, scans, exiftool):
    export("xmp", [record("a.tif", "war")], scans)
    exiftool(
        "-XMP-dc:Subject+=theirs", "-api", "Compact=Shorthand", "-overwrite_original", scans / "a.tif.xmp"
    )
    export("xmp", [record("a.tif", "love")], scans)
    assert keywords(scans / "a.tif.xmp") == keywords(scans / "a.tif.xmp", "TagsList") == ["love", "theirs"]


def test_a_copy_follows_the_sidecar_beside_the_scan_until_someone_edits_it(record, sidecar, tmp_path):
    target, records = tmp_path / "out/a.tif.xmp", [record("a.tif", "love")]
    export("xmp", records, target.parent)
    sidecar.write_text(SIDECAR.replace('Rating="4"', 'Rating="5"'), encoding="utf-8")
    assert export("xmp", records, target.parent).notes == []
    assert b'Rating="5"' in target.read_bytes()
    target.write_bytes(target.read_bytes().replace(b"Museum", b"Library"))
    newer = SIDECAR.replace('Rating="4"', 'Rating="5" xmp:Label="Red"').replace(">war<", ">peace<")
    sidecar.write_text(newer, encoding="utf-8")
    assert "differ in Donor;" in export("xmp", records, target.parent).notes[0]
    assert keywords(target) == ["Köln", "love", "peace", "war"]
    assert b">Library<" in target.read_bytes() and b">Red</xmp:Label>" in target.read_bytes()
    assert export("xmp", records, target.parent).files == 0


def test_a_sidecar_named_in_adobes_way_is_carried_over(record, sidecar, scans):
    sidecar.rename(scans / "a.xmp")
    export("xmp", [record("a.tif", "love")], scans)
    assert keywords(sidecar) == ["Köln", "love", "war"]
    assert (scans / "a.xmp").read_text(encoding="utf-8") == SIDECAR


@pytest.mark.parametrize("lone", ["><dc:subject>war</dc:subject>", ' dc:subject="war">'])
def test_a_lone_keyword_outside_a_list_is_kept(record, sidecar, scans, lone):
    start = SIDECAR[: SIDECAR.index(' xmlns:own="')]
    sidecar.write_text(f"{start}{lone}</rdf:Description></rdf:RDF></x:xmpmeta>", encoding="utf-8")
    export("xmp", [record("a.tif", "love")], scans)
    assert keywords(sidecar) == ["love", "war"]
    assert keywords(sidecar, "TagsList") == keywords(sidecar, "hierarchicalSubject") == ["love", "war"]


@pytest.mark.parametrize(
    "damaged", [SIDECAR[:400], "<html/>", SIDECAR.replace("<x:", '<!DOCTYPE x [<!ENTITY a "b">]><x:')]
)
def test_a_damaged_sidecar_is_left_alone_and_reported(record, sidecar, scans, damaged):
    sidecar.write_text(damaged, encoding="utf-8")
    summary = export("xmp", [record("a.tif", "love"), record("b.tif", "love")], scans)
    assert sidecar.read_text(encoding="utf-8") == damaged
    assert (summary.cards, summary.files, len(summary.problems)) == (1, 1, 1)
    assert "a.tif.xmp cannot be merged" in summary.problems[0]


@pytest.fixture(params=["a.jpg", "a.tif"])
def tagged(request, scans, exiftool):
    """A scan with keywords in itself, in each of the three places."""
    Image.new("RGB", (9, 9)).save(scan := scans / request.param)
    own = (
        "-XMP:HierarchicalSubject=Places|Köln",
        "-XMP:Subject=Köln",
        "-IPTC:Keywords=Dom",
        "-XPKeywords=old;Dom",
    )
    exiftool("-overwrite_original", *own, scan)
    return scan


def test_keywords_in_the_scan_are_carried_into_every_field(record, tagged, tmp_path, exiftool):
    export("xmp", [record(tagged.name, "war")], tmp_path / "out")
    found = exiftool(tmp_path / "out" / f"{tagged.name}.xmp")
    assert [found[name] for name in KEYWORD_FIELDS] == [
        [top, "Dom", "old", "war"] for top in ("Köln", "Places|Köln", "Places/Köln")
    ]


@pytest.mark.parametrize("folder", ["scans", "out"])
@pytest.mark.parametrize("by", ["Immich", "darktable"])
def test_a_tag_that_was_removed_elsewhere_does_not_come_back(record, tagged, tmp_path, exiftool, folder, by):
    cards, sidecar = [record(tagged.name, "war", "love")], tmp_path / folder / f"{tagged.name}.xmp"
    export("xmp", cards, tmp_path / folder)
    gone = (
        {"TagsList": "Places/Köln"}
        if by == "Immich"
        else {"Subject": "Köln", "HierarchicalSubject": "Places|Köln"}
    )
    exiftool(
        "-overwrite_original",
        *(f"-{name}-={tag}" for name in gone for tag in (gone[name], "Dom", "war")),
        sidecar,
    )
    for _ in range(2):
        assert "'war' was removed" in export("xmp", cards, tmp_path / folder).notes[0]
        assert [exiftool(sidecar)[name] for name in KEYWORD_FIELDS] == [["old", "love"]] * 3
    exiftool("-overwrite_original", "-TagsList+=Dom", sidecar)
    export("xmp", cards, tmp_path / folder)
    assert [set(exiftool(sidecar)[name]) for name in KEYWORD_FIELDS] == [{"old", "Dom", "love"}] * 3


def test_a_comma_splits_no_theme_and_a_later_export_still_knows_it(record, scans, exiftool):
    export("xmp", [record("a.tif", "World War, 1914-1918")], scans)
    flat, lightroom, tags = (exiftool(scans / "a.tif.xmp")[name] for name in KEYWORD_FIELDS)
    assert (flat, lightroom, tags) == (["World War\u201a 1914-1918"], flat, ["World War, 1914-1918"])
    export("xmp", [record("a.tif", "love")], scans)
    assert [exiftool(scans / "a.tif.xmp")[name] for name in KEYWORD_FIELDS] == [["love"]] * 3


def test_texts_fill_what_the_sidecar_lacks_and_follow_the_sheet(record, sidecar, scans, exiftool):
    for place in ("Cöln", "Köln"):
        fields = {"title": "Ours", "place": place, "rights": "<CC0>", "publisher": "Hoursch"}
        export("xmp", [record("a.tif", "war", fields=fields)], scans, Edition(uris={"war": "urn:war"}))
    found = exiftool(sidecar)
    names = ("XMP-dc:Title", "XMP-photoshop:City", "XMP-dc:Rights", "XMP-dc:Publisher")
    assert [found[name] for name in names] == ["Dom & Rhein", "Köln", "<CC0>", ["Hoursch"]]
    assert "urn:war" in found["XMP-feldpost:Themes"][0].values()
