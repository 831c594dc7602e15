"""What is said of a split or a join that hangs."""

from tests.mlir_aie.programs import changed, line_of, link, memcpy, release, split

DISTRIBUTE = link("@in", "@x0, @x1", distributed="0, 256")


def hang(result):
    assert result.verdict == "deadlock"
    return result.checks[0].message


def test_offsets_that_do_not_suit_the_objects_are_named(run):
    text = changed(split(), DISTRIBUTE, link("@in", "@x0, @x1", distributed="0, 128"))
    assert hang(run(text)).endswith(
        f"Check the offsets of the link at {line_of(text, 'link [@in]')}: x0 has 128 elements of in, but its own "
        "objects hold 256; x1 has 384 elements of in, but its own objects hold 256."
    )


def test_a_block_is_counted_once_however_many_parts_it_has(run):
    message = hang(run(changed(split(), memcpy("%a", "in", 0), memcpy("%a", "in", 0, 512))))
    assert "in.cons has written 1 block " in message
    assert "Check the offsets" not in message


def test_a_missing_release_is_told_by_its_objectfifo_and_gets_no_depth(run):
    text = changed(split(), release("x1", "Consume")).replace("1024", "8192")
    result = run(text)
    assert hang(result).endswith("Add an aie.objectfifo.release to the core that uses x1.cons.")
    assert not result.fixes


def test_a_missing_link_is_named_though_it_also_cuts_the_path_of_a_check(run):
    result = run(changed(split(), DISTRIBUTE), expect=[{"at": "b", "same_as": "a"}])
    assert hang(result).endswith("no core to do that: name the objectFIFO of x0.prod in an aie.objectfifo.link.")
