"""Turns the splits and merges that a connection passes into its packet keys."""

from collections import defaultdict

from aiesim.errors import InputError
from aiesim.formats.plio.packets import read_packets
from aiesim.frontends.adf.translate.graph import Graph
from aiesim.frontends.adf.translate.parts import Link, Node, Port, refusal
from aiesim.phrases import listed


def describe_packets(graph: Graph) -> None:
    """Ids are branch numbers, as in AMD's x86 simulator."""
    links = [link for link in graph.links if link.branches]
    targets: dict[Node, set[Port]] = defaultdict(set)
    for link in links:
        for branch in link.branches:
            targets[branch.node].add(link.end)
    ids: dict[Port, int] = {}  # of the senders that no split follows
    for link in sorted(links, key=lambda link: link.branches[-1].side == "in"):
        splits = [branch for branch in link.branches if branch.side == "out"]
        merges = [branch for branch in link.branches if branch.side == "in"]
        if link.branches[0].side == "out":
            link.entry["packet_id"] = splits[0].index
        else:
            link.entry["packet_id"] = ids.setdefault(link.start, merges[-1].index)
        if shared := [branch.node for branch in merges if len(targets[branch.node]) > 1]:
            link.entry["shared_stream"] = shared[-1].name
        if ordered := [branch for branch in merges if branch.node.kind == "pktorderedmerge"]:
            if shared or len(merges) > 1:
                raise refusal(
                    "a pktorderedmerge that feeds several ports or meets another merge", ordered[0].node.where
                )
            link.entry["merge_order"] = ordered[0].index


def follow_packet_files(graph: Graph) -> None:
    """A data file tells the ids that AMD's compiler chose, and the size of each branch's packets."""
    sending: dict[Node, list[Link]] = defaultdict(list)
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
