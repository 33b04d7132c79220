"""Summarising every rank, for the pages that need them all."""

from ascend_viewer.analysis.communication.summary import Summary
from ascend_viewer.i18n import ngettext
from ascend_viewer.model.scope import Scope
from ascend_viewer.store.rank_summaries import summaries_of
from ascend_viewer.ui.state import AppState


def summarise_ranks(state: AppState, scope: Scope) -> list[Summary]:
    """Call it in a background thread. The status bar shows its progress, and Cancel."""
    count = len(scope.ranks)
    label = ngettext("{count:,} rank", "{count:,} ranks", count).format(count=count)
    with state.job(label) as progress:
        return summaries_of(scope, progress)
