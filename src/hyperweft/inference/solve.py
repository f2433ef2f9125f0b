"""From a model and evidence to a result: eliminate what is cheap, then search what is left."""

import math
import time
from collections.abc import Callable

import numpy as np

from hyperweft.basics.checks import counted
from hyperweft.basics.errors import ConvergenceError, InputError
from hyperweft.core.factor_model import FactorModel
from hyperweft.core.results.inference import InfeasibleError, Inference
from hyperweft.inference import toulbar2
from hyperweft.inference.backtracking import find_feasible, forced_labels
from hyperweft.inference.elimination import eliminate
from hyperweft.inference.factors import FREE, Factors
from hyperweft.inference.local_search import search_locally, search_until_deadline
from hyperweft.inference.message_passing import pass_messages
from hyperweft.inference.ordering import plan_exact
from hyperweft.inference.search import Search

# How many table entries elimination may make, on top of twice the model's own.
ELIMINATION_ENTRIES = {"auto": 2**25, "elimination": 2**28}
# Unasked, toulbar2 gets only models that it can load in about a second.
MAX_PROOF_COST = 4 * 10**6

Step = tuple[str, Callable[[Search], None], Callable[[Search], bool]]


def _always(search: Search) -> bool:
    return True


def _provable(search: Search) -> bool:
    return search.factors.sweep_cost <= MAX_PROOF_COST and toulbar2.is_installed()


_MESSAGES: Step = "message-passing", pass_messages, _always
_LOCAL: Step = "local-search", search_locally, _always
_FEASIBLE: Step = "backtracking", find_feasible, lambda search: not search.feasible
_PROOF: Step = "toulbar2", lambda search: toulbar2.prove(search, share=0.5), _provable
_MORE: Step = "local-search", search_until_deadline, lambda search: search.deadline < math.inf

METHODS: dict[str, list[Step]] = {
    "auto": [_MESSAGES, _LOCAL, _FEASIBLE, _PROOF, _MORE],
    "elimination": [],
    "message-passing": [_MESSAGES, _FEASIBLE],
    "local-search": [_LOCAL, _FEASIBLE, _MORE],
    "toulbar2": [("toulbar2", toulbar2.prove, _always)],
}


def solve(
    model: FactorModel,
    observed: np.ndarray,
    method: str,
    time_limit: float | None,
    rng: np.random.Generator,
) -> Inference:
    """`observed` holds a label for each variable, or `FREE`."""
    if method == "toulbar2" and not toulbar2.is_installed():
        raise InputError(f"toulbar2 is not installed; {toulbar2.INSTALL}")
    deadline = time.monotonic() + (time_limit or math.inf)
    idle = (np.bincount(model.members, minlength=model.n_variables) == 0) & (observed == FREE)
    labels = np.where(idle | (model.domain_sizes == 1), 0, observed)
    factors, constant = Factors.of_model(model, labels)
    ran = []
    if method in ELIMINATION_ENTRIES and len(factors.sizes):
        if factors.hard().any():
            if (forced := forced_labels(factors)) is None:
                raise _infeasible(observed)
            if (forced != FREE).any():
                labels[labels == FREE] = forced
                factors, constant = Factors.of_model(model, labels)
        if ((exact := _eliminated(factors, method, rng)) != FREE).any():
            labels[labels == FREE] = exact
            factors, constant = Factors.of_model(model, labels)
            ran.append("elimination")
    if constant == -math.inf:
        raise _infeasible(observed)

    search = Search(factors, rng, deadline)
    for turn, (name, run, wanted) in enumerate(METHODS[method]):
        # However short the time, the first step gets to propose labels.
        if not (search.over if turn else search.proved) and wanted(search):
            run(search)
            ran.append(name)
    if search.bound == -math.inf:
        raise _infeasible(observed)
    advice = [] if toulbar2.is_installed() else [f"For stronger proofs, {toulbar2.INSTALL}."]
    if not search.feasible:
        failure = (
            "no assignment that meets every hard constraint was found, and no proof that the model "
            "is infeasible; a longer time limit may settle it."
        )
        raise ConvergenceError(" ".join([failure, *search.notes, *advice]))

    labels[labels == FREE] = search.labels
    log_score = model.log_score_of_labels(labels)
    gap = 0.0 if search.proved else search.bound - search.score
    notes = search.notes
    if not search.proved:
        doubt = f"This is not proved optimal: the best log score is at most {gap:.6g} higher."
        notes = [doubt, *notes, *advice]
    if count := np.count_nonzero(idle):
        notes.append(f"No factor bears on {counted(count, 'variable')}; any value is as good.")
    return Inference(
        variables=model.variables,
        assignment=labels if model.values is None else np.array(model.values)[labels],
        log_score=log_score,
        value=model.sign * log_score + 0.0,
        upper_bound=log_score + gap,
        proved=search.proved,
        method=" + ".join(dict.fromkeys(ran)) or "inspection",
        parameters={"time_limit": time_limit, "observed": int((observed != FREE).sum())},
        iterations=search.sweeps,
        residual=gap,
        converged=search.proved,
        notes=(*model.notes, *notes),
    )


def _eliminated(factors: Factors, method: str, rng: np.random.Generator) -> np.ndarray:
    """The best labels in the components that are narrow enough, and `FREE` in the others."""
    limit, labels = ELIMINATION_ENTRIES[method], np.zeros(len(factors.sizes), np.int32)
    plan = plan_exact(factors, limit + 2 * len(factors.entries), rng)
    if method == "elimination" and (left := len(labels) - len(plan.order)):
        raise InputError(
            f"{counted(left, 'variable')} are too densely linked to eliminate within the limit "
            f"of {limit:,} table entries; use the method 'auto'"
        )
    eliminate(factors, plan, labels)
    return np.where(np.bincount(plan.order, minlength=len(labels)), labels, FREE)


def _infeasible(observed: np.ndarray) -> InfeasibleError:
    given = " that agrees with the evidence" if (observed != FREE).any() else ""
    return InfeasibleError(
        f"the model is infeasible: every assignment{given} picks a zero entry from some table"
    )
