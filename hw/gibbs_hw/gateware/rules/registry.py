"""Every rule's part, and which of them a core has."""

from gibbs_hw.parts import RulePart, Sizes
from gibbs_hw.sizes import CoreSizes
from gibbs_ref import Settings

from .gibbs.part import GibbsPart
from .margin.part import MarginPart

RULES = (GibbsPart, MarginPart)


def rules_for(core: CoreSizes) -> tuple[RulePart, ...]:
    return (GibbsPart(core), MarginPart(core)) if core.margin_rule else (GibbsPart(core),)


def rule_of(settings: Settings) -> type[RulePart]:
    return next(rule for rule in RULES if rule.name == settings.rule)


def sizes_for_rule(settings: Settings) -> Sizes:
    """The fields of `CoreSpec` that build in no more rules than these settings need."""
    return {"margin_rule": rule_of(settings) is MarginPart}
