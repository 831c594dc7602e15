"""Turns the splits and merges that a connection passes into its packet keys."""

from collections import defaultdict
from itertools import chain, count

from aiesim.errors import InputError
from aiesim.formats.plio.packets import read_packets
from aiesim.frontends.adf.translate.graph import AdfGraph
from aiesim.frontends.adf.translate.parts import AdfNode, AdfPort, Link, refusal
from aiesim.phrases import listed


def describe_packets(graph: AdfGraph) -> None:
    """Ids are branch numbers, as in AMD's x86 simulator."""
    links = [link for link in graph.links if link.branches]
    targets: dict[AdfNode, set[AdfPort]] = defaultdict(set)
    for link in links:
        for branch in link.branches:
            targets[branch.node].add(link.end)
    numbers = _ids(links)
    for link in links:
        merges = [branch for branch in link.branches if branch.side == "in"]
        link.entry["packet_id"] = numbers[link.start][_own_branch(link)]
        for tiling in link.entry.get("read", ()):
            if "packet_port_id" in tiling:
                tiling["packet_port_id"] = numbers[link.start].get(tiling["packet_port_id"], tiling["packet_port_id"])
        if shared := [branch.node for branch in merges if len(targets[branch.node]) > 1]:
            link.entry["shared_stream"] = shared[-1].name
        if ordered := [branch for branch in merges if branch.node.kind == "pktorderedmerge"]:
            if shared or len(merges) > 1:
                raise refusal(
                    "a pktorderedmerge that feeds several ports or meets another merge", ordered[0].node.where
                )
            link.entry["merge_order"] = ordered[0].index


def _own_branch(link: Link) -> int:
    """Of the split that its sender feeds; 0 without one."""
    return link.branches[0].index if link.branches[0].side == "out" else 0


def _ids(links: list[Link]) -> dict[AdfPort, dict[int, int]]:
    """For each sender, the id of each of its branches. The last split on the way decides it, or else the merge."""
    ids: dict[AdfPort, dict[int, int]] = defaultdict(dict)
    splits = {link: [branch for branch in link.branches if branch.side == "out"] for link in links}
    # Where a merge feeds a split, no other id will do.
    for link in sorted(links, key=lambda link: not splits[link] or splits[link][-1] is link.branches[0]):
        own, wanted = ids[link.start], (splits[link] or link.branches)[-1].index
        if _own_branch(link) not in own:
            own[_own_branch(link)] = next(n for n in chain([wanted], count()) if n not in own.values())
    return ids


def state_patterns_once(graph: AdfGraph) -> None:
    """A port's patterns are for all its branches together. On each connection, they would be for each branch."""
    stated: set[AdfPort] = set()
    for link in (link for link in graph.links if link.branches):
        for port, key in ((link.start, "read"), (link.end, "write")):
            if port in stated:
                link.entry.pop(key, None)
            stated.add(port)


def follow_packet_files(graph: AdfGraph) -> None:
    """A data file tells the ids that AMD's compiler chose, and the size of each branch's packets."""
    sending: dict[AdfNode, list[Link]] = defaultdict(list)
    for link in graph.links:
        if link.branches and link.start.node.is_terminal:
            sending[link.start.node].append(link)
    for source, links in sending.items():
        branches = sorted({link.entry["packet_id"] for link in links})
        if "file" not in source.entry:
            if len(branches) > 1:
                graph.assumed.add(source.name, "sends a packet to each branch in turn", source.where)
            continue
        try:
            file = read_packets(source.entry["file"], source.entry["width"], source.entry.get("hex", False))
        except InputError:
            continue  # a run reports it, unless an overlay names another file
        ids = sorted(set(file.ids))
        if ids != branches and len(ids) == len(branches):
            remark = f"the ids of its data file, {listed(ids)}, are those of its branches in that order"
            graph.assumed.add(source.name, remark, source.where)
            for link in links:
                link.entry["packet_id"] = ids[branches.index(link.entry["packet_id"])]
        sizes = dict(zip(file.ids[::-1], file.sizes[::-1], strict=True))
        for link in links:
            link.packet_words = sizes.get(link.entry["packet_id"], 0)
