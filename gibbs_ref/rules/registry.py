"""Every rule, by the name that `Settings.rule` has."""

from ..spec import Settings, check_rule_name
from .gibbs.fixed_point import FIXED_POINT
from .gibbs.rule import GibbsRule
from .interface import Rule
from .margin.rule import MarginRule

RULES: dict[str, Rule] = {"gibbs": GibbsRule(FIXED_POINT), "margin": MarginRule()}


def rule_named(name: str) -> Rule:
    check_rule_name(name)
    return RULES[name]


def rule_of(settings: Settings) -> Rule:
    return RULES[settings.rule]
