"""Semi-supervised boosting: one loop, to which each method supplies its loss.

Methods that know only two classes boost each class against the rest. Probabilities are weighted
vote shares. `ensembles_` has the `members` and their `steps` for each such task. `rounds_` has a
dict per member: its `class` (None unless against the rest), `round`, `view` and `step`, the
unlabeled `rows` it was fitted on, and the `loss` after it. `termination_condition_` says for each
task whether it ran to "n_estimators" or found "no_descent" five rounds in a row.
"""

from coensemble.boosting._agreement_boost import AgreementBoostClassifier
from coensemble.boosting._assemble import AssembleClassifier
from coensemble.boosting._co_boost import CoBoostClassifier
from coensemble.boosting._margin_boost import MarginBoostClassifier
from coensemble.boosting._mcssb import MCSSBClassifier
from coensemble.boosting._msab import MultiSemiAdaBoostClassifier
from coensemble.boosting._reg_boost import RegBoostClassifier
from coensemble.boosting._semi_boost import SemiBoostClassifier
from coensemble.boosting._ser_boost import SERBoostClassifier

__all__ = [
    "AgreementBoostClassifier",
    "AssembleClassifier",
    "CoBoostClassifier",
    "MCSSBClassifier",
    "MarginBoostClassifier",
    "MultiSemiAdaBoostClassifier",
    "RegBoostClassifier",
    "SERBoostClassifier",
    "SemiBoostClassifier",
]
