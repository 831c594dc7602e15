"""Works out orders of the parts of joins and distributes that might mend an order. None of them has been tried yet."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate, combinations, islice

import numpy as np

from aiesim.checks.order.check import OrderCheck
from aiesim.checks.result import Fix
from aiesim.diagnose.dispatch.arrivals import GotAndWanted
from aiesim.diagnose.dispatch.suspects import links_on, misplaces_a_part
from aiesim.frontends.mlir_aie.design import LinkSite, PatternSite
from aiesim.phrases import listed, natural

_MOST_TRIED = 8  # each costs a whole run

_Order = tuple[int, ...]  # for each new place, the part's old one


def new_link_orders(
    failed: list[OrderCheck], sites: Mapping[str, PatternSite], arrivals: GotAndWanted | None
) -> Iterator[Fix]:
    """Like links change together, since one loop in IRON makes those of all columns."""
    if not (arrivals and misplaces_a_part(failed[0].path, sites, arrivals)):
        return
    alike = defaultdict[tuple[bool, tuple[int, ...]], dict[LinkSite, None]](dict)
    for link in (link for check in failed for link in links_on(check.path, sites)):
        alike[link.joins, link.lengths][link] = None
    # A link that does not list its parts by name is likelier to be the mistake than the link that undoes it.
    groups = sorted(map(list, alike.values()), key=lambda links: _is_unchanged(_by_name(links[0])))
    changes = [
        *((links, order) for links in groups for order in _seen_order(links[0], arrivals)),
        *((links, _by_name(links[0])) for links in groups),
        *((links, order) for links in groups for order in _swaps(len(links[0].parts))),
    ]
    fixes = (_fix(links, order) for links, order in changes if not _is_unchanged(order))
    yield from islice({fix.why: fix for fix in fixes}.values(), _MOST_TRIED)


def _is_unchanged(order: _Order) -> bool:
    return list(order) == sorted(order)


def _by_name(link: LinkSite) -> _Order:
    return tuple(sorted(range(len(link.parts)), key=lambda place: natural(link.parts[place])))


def _seen_order(link: LinkSite, arrivals: GotAndWanted) -> Iterator[_Order]:
    """If a whole object has arrived with its equal parts in other places."""
    count, wrong = len(link.parts), arrivals.first_wrong_object(link.words)
    if len(set(link.lengths)) > 1 or len(wrong.got) < link.words or link.words % count:
        return
    got, wanted = (origins.reshape(count, -1).min(axis=1) for origins in wrong)
    if np.array_equal(np.sort(got), np.sort(wanted)):
        belongs_at = np.argsort(wanted)[np.argsort(np.argsort(got))]
        # A join moves what has arrived to where it belongs. A distribute sends there what belongs there.
        yield tuple(map(int, np.argsort(belongs_at) if link.joins else belongs_at))


def _swaps(count: int) -> Iterator[_Order]:
    for first, second in combinations(range(count), 2):
        yield tuple({first: second, second: first}.get(place, place) for place in range(count))


def _fix(links: list[LinkSite], order: _Order) -> Fix:
    link, *like = links
    why = f"list the objectFIFOs of the link at {link.where} as [{', '.join(f'@{link.parts[at]}' for at in order)}]"
    if len(set(link.lengths)) > 1:
        why += f", with the offsets {list(accumulate((link.lengths[at] for at in order[:-1]), initial=0))}"
    if like:
        why += f", and likewise at {listed([each.where for each in like], 4)}"
    return Fix(why, {"objectfifos": {each.whole: {"parts": [each.parts[at] for at in order]} for each in links}})
