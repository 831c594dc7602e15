"""Small mlir-aie programs, put together from their parts."""

FOREVER = 2**63 - 1
TOKEN = "{issue_token = true}"
TO, FROM = "dimensionsToStream", "dimensionsFromStream"
TILES = """
%shim = aie.tile(0, 0)
%mem = aie.tile(0, 1)
%core = aie.tile(0, 2)
%core3 = aie.tile(0, 3)
%core5 = aie.tile(0, 5)
"""
CONSTANTS = "\n".join(f"%c{n} = arith.constant {n} : index" for n in (*range(17), 64, FOREVER))


def device(*parts, name="npu1", tiles=TILES):
    return f"module {{\naie.device({name}) {{{tiles}" + "\n".join(parts) + "\n}\n}\n"


def block(words):
    return f"memref<{words}xi32>"


def fifo(name, producer, consumers, depth=2, words=256, attributes=""):
    depth = f"{depth} : i32" if isinstance(depth, int) else depth
    return (
        f"aie.objectfifo @{name}({producer}, {{{consumers}}}, {depth}) {attributes} : !aie.objectfifo<{block(words)}>"
    )


def link(inputs, outputs, joined="", distributed=""):
    return f"aie.objectfifo.link [{inputs}] -> [{outputs}] ([{joined}] [{distributed}])"


def function(name):
    return f"func.func private @{name}()"


def core(tile, *body):
    return f"aie.core({tile}) {{\n{CONSTANTS}\n" + "\n".join(body) + "\naie.end\n}"


def loop(times, *body, index="%i"):
    return f"scf.for {index} = %c0 to %c{times} step %c1 {{\n" + "\n".join(body) + "\n}"


def forever(*body):
    return loop(FOREVER, *body, index="%turn")


def acquire(result, name, side, count=1):
    return f"{result} = aie.objectfifo.acquire @{name}({side}, {count}) : memref<256xi32>"


def release(name, side, count=1):
    return f"aie.objectfifo.release @{name}({side}, {count})"


def call(name, *operands):
    return f"func.call @{name}({', '.join(operands)}) : () -> ()"


def passing(source, target, name="work"):
    """One object in, and one out."""
    return "\n".join(
        [
            acquire("%x", source, "Consume"),
            acquire("%y", target, "Produce"),
            call(name, "%x", "%y"),
            release(source, "Consume"),
            release(target, "Produce"),
        ]
    )


def sequence(*body, a=1024, b=1024, more="", name=""):
    return f"aie.runtime_sequence {name}(%a : {block(a)}, %b : {block(b)}{more}) {{\n" + "\n".join(body) + "\n}"


def memcpy(buffer, name, number, words=1024, offset=0, token=False, extra=""):
    attributes = f"id = {number} : i64, metadata = @{name}" + (", issue_token = true" if token else "")
    pattern = f"[0, 0, 0, {offset}][1, 1, 1, {words}][0, 0, 0, 1]"
    return f"aiex.npu.dma_memcpy_nd({buffer}{pattern}{extra}) {{{attributes}}} : {block(1024)}"


def wait(name):
    return f"aiex.npu.dma_wait {{symbol = @{name}}}"


def task(result, name, buffer, words=1024, offset=0, attributes="", pattern=""):
    bd = f"aie.dma_bd({buffer} : {block(1024)} offset = {offset} len = {words} {pattern})"
    configured = f"{result} = aiex.dma_configure_task_for @{name} {{\n{bd}\naie.end\n}} {attributes}"
    return f"{configured}\naiex.dma_start_task({result})"


ROUND_TRIP = (memcpy("%a", "in", 0), memcpy("%b", "out", 1), wait("out"))


def pipeline(*host, body=None, parts=(), **sizes):
    """From %a through a core to %b, in objects of 256 words."""
    return device(
        fifo("in", "%shim", "%core"),
        fifo("out", "%core", "%shim"),
        function("work"),
        *parts,
        core("%core", body or forever(passing("in", "out"))),
        sequence(*(host or ROUND_TRIP), **sizes),
    )


def split(x=("", ""), y=("", ""), joined="@y0, @y1"):
    """Distributes to two cores and joins again. `x` and `y` are each branch's dimensions in the memory tile."""
    parts = [fifo("in", "%shim", "%mem", words=512), fifo("out", "%mem", "%shim", words=512), function("work")]
    for n, tile in enumerate(("%core", "%core3")):
        parts.append(fifo(f"x{n}", f"%mem {TO} {x[n]}" if x[n] else "%mem", tile))
        parts.append(fifo(f"y{n}", tile, f"%mem {FROM} {y[n]}" if y[n] else "%mem"))
    links = link("@in", "@x0, @x1", distributed="0, 256"), link(joined, "@out", joined="0, 256")
    cores = core("%core", forever(passing("x0", "y0"))), core("%core3", forever(passing("x1", "y1")))
    return device(*parts, *links, *cores, sequence(*ROUND_TRIP))


def buffer(name, tile, words=256, rest=""):
    return f'%{name} = aie.buffer({tile}) {{sym_name = "{name}"}} : {block(words)} {rest}'


def lock(name, tile, initial):
    return f'%{name} = aie.lock({tile}) {{init = {initial} : i32, sym_name = "{name}"}}'


def take(name, count=1):
    return f"aie.use_lock(%{name}, AcquireGreaterEqual, {count})"


def give(name, count=1):
    return f"aie.use_lock(%{name}, Release, {count})"


def bd(name, taken, given, words=256, offset=0, counts=1, rest=""):
    transfer = f"aie.dma_bd(%{name} : {block(256)}, {offset}, {words}) {rest}"
    return "\n".join([take(taken, counts) if taken else "", transfer, give(given, counts) if given else ""])


def ring(direction, number, *bds):
    return f"aie.dma({direction}, {number}) [" + ", ".join(f"{{\n{each}\n}}" for each in bds) + "]"


def dma(tile, *rings):
    return f"aie.{'memtile_dma' if tile == '%mem' else 'mem'}({tile}) {{\n" + "\n".join(rings) + "\naie.end\n}"


def flow(source, out, target, into):
    return f"aie.flow({source}, DMA : {out}, {target}, DMA : {into})"


def packet_flow(number, source, out, target, into, rest=""):
    ends = f"aie.packet_source<{source}, DMA : {out}>\naie.packet_dest<{target}, DMA : {into}>"
    return f"aie.packet_flow({number}) {{\n{ends}\n}} {rest}"


def allocation(name, direction, number):
    return f"aie.shim_dma_allocation @{name}(%shim, {direction}, {number})"


def explicit(copies=2, words=256, blocks=8, host=None):
    """The same pipeline, with its buffers, locks and BDs written out."""
    size, places = words * blocks, range(copies)
    body = [
        line
        for n in places
        for line in (
            take("in_full"),
            take("out_free"),
            call("work", f"%x{n}", f"%y{n}"),
            give("in_free"),
            give("out_full"),
        )
    ]
    return device(
        *(buffer(f"{side}{n}", "%core", words) for side in "xy" for n in places),
        *(lock(f"{side}_free", "%core", copies) for side in ("in", "out")),
        *(lock(f"{side}_full", "%core", 0) for side in ("in", "out")),
        flow("%shim", 0, "%core", 0),
        flow("%core", 0, "%shim", 0),
        allocation("in", "MM2S", 0),
        allocation("out", "S2MM", 0),
        function("work"),
        core("%core", forever(*body)),
        dma(
            "%core",
            ring("S2MM", 0, *(bd(f"x{n}", "in_free", "in_full", words) for n in places)),
            ring("MM2S", 0, *(bd(f"y{n}", "out_full", "out_free", words) for n in places)),
        ),
        sequence(*(host or (memcpy("%a", "in", 0, size), memcpy("%b", "out", 1, size), wait("out"))), a=size, b=size),
    )


def changed(text, old, new="", count=1):
    assert old in text
    return text.replace(old, new, count)


def line_of(text, part):
    return f"design.mlir:{text[: text.index(part)].count(chr(10)) + 1}"


def first(result, verdict, kind):
    """The message of the first check, which must be of that kind."""
    assert (result.verdict, result.checks[0].kind) == (verdict, kind), result.checks[0].message
    return result.checks[0].message
