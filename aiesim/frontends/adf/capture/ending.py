"""The C++ that aiesim adds to a source: it names every node, and then ends the program."""

from aiesim.frontends.adf.capture.survey import SourceSurvey, qualified

# Placed right after the graphs, so that the initialisers of the host's globals never run.
FINISH = 'extern "C" int aiesim_finish(); static int aiesim_finished = aiesim_finish();'

# The first overload exists only for the class of that name, and for those derived from it.
_CLASS = """
template <class G>
static auto of_{number}(G& g, const aiesim::Path& path, int) -> decltype((struct G::{name}*)nullptr, void()) {{
{members}}}
template <class G>
static void of_{number}(G&, const aiesim::Path&, long) {{}}"""
_MEMBER = """
aiesim::name_member<aiesim_members>(g, path, "{name}", [](auto& g) -> decltype((g.{name})) {{ return g.{name}; }});"""
_ENDING = """
struct aiesim_members {{{classes}
template <class G>
static void name(G& g, const aiesim::Path& path) {{{calls}}}
}};
extern "C" int aiesim_finish() {{{graphs} aiesim::finish(); }}
int main() {{}}
"""


def ending(survey: SourceSurvey) -> str:
    classes = [
        _CLASS.format(number=number, name=name, members="".join(_MEMBER.format(name=member) for member in members))
        for number, (name, members) in enumerate(survey.members().items())
    ]
    graphs = [
        f'aiesim::name<aiesim_members>({qualified(declaration, name)}, {{aiesim::json("{name}")}});'
        for declaration, name in survey.instances
    ]
    calls = "".join(f"of_{number}(g, path, 0);" for number in range(len(classes)))
    return _ENDING.format(classes="".join(classes), calls=calls, graphs="".join(graphs))
