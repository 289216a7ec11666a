"""A run of `gibbs paper` as JSON, as a Markdown report, and as rows for the terminal."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from gibbs_ref.files import write_text
from gibbs_ref.paper import Claim, Finding, Study, assumptions

from ..outputs import containing, starting_with
from .drawings import picture_name

NUMBERS_FILE = "paper.json"
REPORT_FILE = "report.md"
_TITLE = "# The paper, reproduced"
REPORT = starting_with("a report of `gibbs paper`", _TITLE)
NUMBERS = containing("the numbers of `gibbs paper`", '"claims": [', '"assumed": {"all": ')
MNIST_ADVICE = (
    "Figures 7 and 8 need MNIST, which does not come with gibbs-ensemble. Put its four IDX files "
    "(train-images-idx3-ubyte and so on, gzipped or not) in a folder, and add `--mnist FOLDER`."
)


@dataclass(frozen=True)
class Run:
    study: Study
    findings: dict[str, Finding]
    lacks_mnist: bool
    """Whether figures were left out for want of it."""

    @property
    def mismatches(self) -> int | None:
        """None if no chip took part."""
        counts = [finding.mismatches for finding in self.findings.values() if finding.mismatches is not None]
        return sum(counts) if counts else None

    def facts(self) -> dict[str, Any]:
        settings = ("features", "perceptrons", "samples", "planes", "seed", "seeds")
        return {figure: asdict(finding.numbers) for figure, finding in self.findings.items()} | {
            "claims": [{"figure": figure, **asdict(claim)} for figure, claim in self._claims()],
            "settings": {name: getattr(self.study, name) for name in settings},
            "assumed": {"all": assumptions.general(self.study)} | {k: f.assumed for k, f in self.findings.items()},
            "mismatches": self.mismatches,
        }

    def rows(self) -> dict[str, object]:
        def verdicts(finding: Finding) -> str:
            fallen = [f"{claim.verdict}: {claim.claim}" for claim in finding.claims if not claim.stands]
            return "; ".join([f"{len(finding.claims) - len(fallen)} of {len(finding.claims)} claims stand", *fallen])

        rows: dict[str, object] = {f"figure {figure}": verdicts(finding) for figure, finding in self.findings.items()}
        return rows | {"chip mismatches": self.mismatches}

    def write(self, folder: Path) -> None:
        write_text(folder / NUMBERS_FILE, json.dumps(self.facts(), allow_nan=False) + "\n")
        write_text(folder / REPORT_FILE, "\n\n".join(self._blocks()) + "\n")

    def _claims(self) -> list[tuple[str, Claim]]:
        return [(figure, claim) for figure, finding in self.findings.items() for claim in finding.claims]

    def _blocks(self) -> Iterator[str]:
        yield _TITLE
        yield (
            "The claims of *Emergence of Structure in Ensembles of Random Neural Networks* (arXiv 2505.10331), beside "
            f"what `gibbs paper` measured. Every number is in [{NUMBERS_FILE}]({NUMBERS_FILE})."
        )
        if self.lacks_mnist:
            yield MNIST_ADVICE
        yield "## Claims"
        counts = Counter(claim.verdict for _, claim in self._claims())
        yield (
            "A verdict *agrees* or *disagrees* with the paper. Where the paper has no result, the claim is ours, and "
            f"*holds* or *fails*. In all: {', '.join(f'{verdict} {count}' for verdict, count in counts.items())}."
        )
        yield self._claims_table()
        yield "## Assumed settings"
        yield "Only the paper's main text was at hand. These are our choices, as is each line marked *assumed* below."
        yield "\n".join(f"- {setting}" for setting in assumptions.general(self.study))
        for figure, finding in self.findings.items():
            yield f"## Figure {figure}: {finding.title}"
            yield f"![{finding.title}]({picture_name(figure)})"
            yield "\n".join(f"- *Assumed:* {setting}" for setting in finding.assumed)

    def _claims_table(self) -> str:
        rows = [["figure", "claim", "paper's value", "our value", "criterion", "verdict"], ["---"] * 6]
        for figure, claim in self._claims():
            verdict = claim.verdict if claim.stands else f"**{claim.verdict}**"
            rows.append([figure, claim.claim, claim.paper, claim.ours, claim.criterion, verdict])
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)
