"""What to look at. Only cluster and environment restrict it; an alert's other labels set what comes first."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

from bot.alerts.alert import Alert
from bot.config import Config
from bot.investigate.request import Request
from bot.providers.protocol import Scope

ENVIRONMENT_LABELS = (
    *("env", "environment", "Environment", "deployment_environment", "deployment_environment_name"),
    *("deployment.environment", "deployment.environment.name"),
)
CLUSTER_LABELS = (
    *("cluster", "cluster_name", "k8s_cluster", "k8s_cluster_name", "k8s.cluster.name"),
    *("kube_cluster_name", "kubernetes_cluster"),
)
COMPONENT_LABELS = (
    *("exported_service", "workload", "deployment", "service", "service_name", "service.name"),
    *("app", "component", "job"),
)
"""In the order in which they are trusted to name the component."""
HOST_LABELS = ("node", "nodename", "host", "hostname", "InstanceId")
REHEARSALS = {"staging", "development", "test", "qa", "uat", "preview", "preprod", "pre", "nonprod", "sandbox"}
"""Words that mark an environment as not production."""
SPELLINGS = {
    **dict.fromkeys(("prod", "prd"), "production"),
    **dict.fromkeys(("stage", "stg"), "staging"),
    "dev": "development",
    "testing": "test",
}


class Aliases:
    """Gives a component one name, whatever each provider calls it."""

    def __init__(self, others: Mapping[str, Sequence[str]]) -> None:
        self._others = others
        self._names = {other: name for name, listed in others.items() for other in listed}

    def __call__(self, component: str) -> str:
        return self._names.get(component, component)

    def every_name(self, component: str) -> list[str]:
        return [self(component), *self._others.get(self(component), ())]


def scope_of(config: Config, request: Request, known_calls: Sequence[tuple[str, str]] = ()) -> Scope:
    aliases = Aliases(config.aliases)
    restrict = {}
    said = [_selected(alert) | alert.labels for alert in request.alerts]
    for label in ENVIRONMENT_LABELS + CLUSTER_LABELS:
        values = {labels[label] for labels in said if labels.get(label)}
        # An outage that pages in two clusters is confined to neither.
        if len(values) == 1:
            restrict[label] = values.pop()
    first = request.alerts[0].labels if request.alerts else {}
    prefer = {label: value for label, value in first.items() if label not in restrict}
    centre = aliases(request.component or next(iter(named_components(prefer)), ""))
    calls = [*configured_calls(config), *known_calls]
    neighbours = [callee for caller, callee in calls if caller == centre]
    neighbours += [caller for caller, callee in calls if callee == centre]
    components = [name for component in (centre, *neighbours) if component for name in aliases.every_name(component)]
    return Scope(restrict | request.labels, prefer, list(dict.fromkeys(components)))


def _selected(alert: Alert) -> dict[str, str]:
    """A rule such as `sum(errors{env="prod"}) > 1` names its environment only in its selectors."""
    if alert.language != "promql":
        return {}
    from bot.providers.prometheus import direct, promql

    expression = direct.parsed(alert.expression)
    fixed = [set(promql.equalities(vector).items()) for vector in promql.selectors(expression)] if expression else []
    return dict(set.intersection(*fixed)) if fixed else {}


def named_components(labels: Mapping[str, str]) -> list[str]:
    return [labels[label] for label in COMPONENT_LABELS if labels.get(label)]


def configured_calls(config: Config) -> list[tuple[str, str]]:
    aliases = Aliases(config.aliases)
    return [(aliases(caller), aliases(callee)) for caller, callees in config.calls.items() for callee in callees]


def within(scope: Scope, labels: Mapping[str, str]) -> bool:
    """Whether a series belongs. Providers name the environment differently: `env=prod`, `environment=production`."""
    for label, wanted in scope.restrict.items():
        if label in ENVIRONMENT_LABELS:
            if not all(_same_environment(labels[name], wanted) for name in ENVIRONMENT_LABELS if name in labels):
                return False
        elif (labels.get(label) or wanted) != wanted:
            return False
    return True


def is_called(component: str, name: str) -> bool:
    """A component's name starts with its environment or namespace where another in the scope is called the same.

    >>> is_called("prod/shop/cart", "cart"), is_called("prod/shop/cart", "shop/cart"), is_called("go-cart", "cart")
    (True, True, False)
    """
    return f"/{component}".endswith(f"/{name}")


def resolve(name: str, components: Collection[str]) -> str:
    """The one component that a bare name means; production's, if it has namesakes in rehearsal environments.

    >>> resolve("cart", ["prod/cart", "staging/cart"]), resolve("cart", ["a/cart", "b/cart"])
    ('prod/cart', 'cart')
    """
    if not name or name in components:
        return name
    called = [component for component in components if is_called(component, name)]
    if len(called) > 1:
        called = [component for component in called if not words_of(component.removesuffix(name)) & REHEARSALS]
    return called[0] if len(called) == 1 else name


def in_its_environment(component: str, labels: Mapping[str, str]) -> str:
    """What the component is called when the scope is only the cluster and environment of these labels."""
    *qualifiers, name = component.split("/")
    known = {labels.get(label) for label in ENVIRONMENT_LABELS + CLUSTER_LABELS}
    return "/".join([*(qualifier for qualifier in qualifiers if qualifier not in known), name])


def words_of(environment: str) -> set[str]:
    """
    >>> sorted(words_of("Prod-EU"))
    ['eu', 'production']
    """
    return {SPELLINGS.get(word, word) for word in re.findall(r"[^\W\d_]+|\d+", environment.lower())}


@lru_cache(maxsize=1024)
def _same_environment(one: str, other: str) -> bool:
    """
    >>> [_same_environment("production", other) for other in ("Prod", "prod-eu", "pre-prod", "staging")]
    [True, True, False, False]
    """
    fewer, more = sorted((words_of(one), words_of(other)), key=len)
    return not fewer or fewer == more or ("production" in fewer and fewer < more and not more & REHEARSALS)


def conflict(one: Mapping[str, str], other: Mapping[str, str]) -> bool:
    """Whether a label that both have differs."""
    return any(other.get(name, value) != value for name, value in one.items())
