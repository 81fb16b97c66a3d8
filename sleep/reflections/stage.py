"""The reflection stage: reading what is new for leads, withdrawing what no longer holds, and recording the most useful
few.
"""

from collections import Counter

from django.db import transaction
from django.db.models import Min
from django.utils import timezone

from accounts.access import lock_scope
from accounts.models import Scope
from language.masking import masking
from memories import reflections
from memories.models import Lead, Reflection, ReflectionProgress
from sleep.models import SleepRun
from sleep.reflections import contradictions, dates, goals, leads, problems
from sleep.reflections.context import MOST_DUE, ReflectionContext

MOST_PER_CYCLE = 5
PREVIEWED_SLICES = 5
# Of two that say the same the first is kept, and a fact is terser than the memory that it came from.
FINDERS = [
    dates.in_facts,
    dates.in_memories,
    contradictions.find,
    problems.find,
    goals.in_working_memory,
    goals.in_memories,
]


@transaction.atomic
@masking()
def step(scope: Scope) -> Counter[str]:
    # Under the writers' lock, or an erased word could be quoted just after its traces were removed.
    if not lock_scope(scope):
        return Counter()
    if SleepRun.objects.filter(scope=scope, finished_at=None, counts__has_key="reflections").exists():
        return Counter()
    if read := leads.read_slice(scope):
        return Counter(read_for_reflection=read)
    return _reflect(scope)


@transaction.atomic
@masking()
def preview(scope: Scope) -> Counter[str]:
    """Does the work and takes it back. Facts that the cycle has yet to extract play no part."""
    if not lock_scope(scope):
        return Counter()
    for _ in range(PREVIEWED_SLICES):
        if not leads.read_slice(scope):
            break
    counts = _reflect(scope)
    transaction.set_rollback(True)
    return counts


def _reflect(scope: Scope) -> Counter[str]:
    context = ReflectionContext(scope, timezone.now())
    reflections.trim(scope)
    _withdraw_overtaken(context)
    count = 0
    for thought in sorted((each for find in FINDERS for each in find(context)), key=lambda each: -each.usefulness):
        if not context.is_new(thought):
            continue
        if count == MOST_PER_CYCLE:
            context.again_at.append(context.now)
            break
        count += reflections.record(scope, thought) is not None
    timed = Lead.objects.filter(scope=scope, kind__in=[Lead.Kind.GOAL, Lead.Kind.DATE])
    shown = Reflection.objects.filter(scope=scope).exclude(state=Reflection.State.RETIRED)
    oldest = shown.aggregate(at=Min("created_at"))["at"]
    moments = [*context.again_at, timed.aggregate(at=Min("look_at"))["at"], oldest and oldest + reflections.KEPT]
    ReflectionProgress.objects.filter(scope=scope).update(look_again_at=min(filter(None, moments), default=None))
    return +Counter(reflections=count)


def _withdraw_overtaken(context: ReflectionContext) -> None:
    """A goal that has come up again, and a problem or an appointment that has been settled."""
    waiting = Reflection.objects.filter(scope=context.scope, state=Reflection.State.WAITING).exclude(gist=[])
    overtaken = []
    for reflection in waiting.order_by(*reflections.MOST_USEFUL_FIRST)[:MOST_DUE]:
        gist = frozenset(reflection.gist)
        if reflection.kind == Reflection.Kind.QUIET_GOAL:
            # It had been quiet for at least this long, so a report that is dated a little back counts too.
            is_overtaken = bool(context.mentions(gist, reflection.created_at - goals.SLOT_QUIET_FOR))
        else:
            is_overtaken = context.is_settled(gist, reflection.created_at)
        overtaken += [reflection.pk] if is_overtaken else []
    reflections.retire(waiting.filter(pk__in=overtaken))
