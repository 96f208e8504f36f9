"""`saccade learn`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from saccade.cli import options
from saccade_drivers.program import program

if TYPE_CHECKING:
    from saccade.learning.demonstration import LearnedKey
    from saccade.learning.demonstration_score import DemonstrationScore

CLOCKWORK = (
    "Your presses kept a steady beat, so anything else with that beat predicts them too: "
    "check that the region is on your cue."
)


def learn(
    bag: Annotated[
        Path, Argument(metavar="BAG", help="The folder of a run with --demonstrate, under bags/.")
    ],
    config: options.Config = None,
    home: options.Home = None,
) -> None:
    """Find what you pressed each key for, and put a rule for it on probation.

    The rules are printed as a rule file, with all else as comments.

    saccade learn bags/20270104-093000-5f2c1a
    """
    import shlex
    import sys

    from saccade.bag.reader import Bag
    from saccade.home.folder import Home
    from saccade.learning import demonstration
    from saccade.learning.learned_rules import LearnedRules
    from saccade.settings import layers

    folder = Home.of(layers.load({"home": home}, config))
    recording, learned_rules = Bag(bag), LearnedRules(folder.path)
    earlier = {it.id for it in learned_rules.learned()}  # a table with a mistake is refused at once
    findings = demonstration.learn(recording, lambda text: print(text, file=sys.stderr))
    for finding in findings:
        print(f"# {finding.key}: {_account(finding)}")
        if finding.clockwork:
            print(f"# {CLOCKWORK}")
        for proposal in finding.proposals:
            print(f"\n{proposal.text}", flush=True)
    proposals = [(proposal, it) for it in findings for proposal in it.proposals]
    if not proposals:
        print(f"# No rule is proposed{'' if findings else ': no key was pressed'}.")
        return
    folder.create()
    for proposal, finding in proposals:
        learned_rules.propose(proposal, evidence=_account(finding), by="learn")
        if proposal.id in earlier:
            print(f"# {proposal.id} replaces the learned rule of that name.")
    print("# On probation: firings are logged, and no key is pressed. To let it act:")
    where = f" --home {shlex.quote(str(folder.path))}" if home or config else ""
    for proposal, _ in proposals:
        print(f"#   {program()} rules approve {proposal.id}{where}")


def _account(finding: "LearnedKey") -> str:
    from saccade.learning.demonstration import LEAST_PRESSES, LIKELY_CHANCE, SURE_CHANCE

    score, count = finding.held_out, finding.presses
    if count < LEAST_PRESSES:
        return f"too few presses to learn from: {count}, and it takes {LEAST_PRESSES} or more"
    if score and finding.proposals:
        return (
            f"learned from {count - score.presses} presses. The rule {_record(score)}, "
            f"{score.lead_s * 1000:.0f} ms ahead of you (by chance: p = {finding.chance:.2g})"
        )
    nothing = f"nothing predicts its {count} presses better than chance"
    if not score:
        return nothing
    more = ". More presses may settle it" if finding.chance <= LIKELY_CHANCE else ""
    if finding.chance <= SURE_CHANCE:
        nothing, more = f"nothing predicts enough of its {count} presses", ""
    return f"{nothing}. The best gauge {_record(score)} (p = {finding.chance:.2g}){more}"


def _record(score: "DemonstrationScore") -> str:
    return (
        f"predicts {score.matched} of {score.presses} held-out presses "
        f"in {score.firings} firing{'s' * (score.firings != 1)}"
    )
