"""The loop that a user would write with scikit-learn: ten learners on one bag."""

from scipy import sparse
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Perceptron, SGDClassifier
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier


def fit_and_score(bag, labels, test) -> list:
    """The rows are sparse 3-mer frequencies, or standardised dense ones."""
    tries = bag.shape[1].bit_length()
    learners = [
        BernoulliNB() if sparse.issparse(bag) else GaussianNB(),
        LogisticRegression(),
        SGDClassifier(),
        Perceptron(),
        AdaBoostClassifier(n_estimators=10),
        DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2),
        GradientBoostingClassifier(n_estimators=10, max_depth=1),
        DecisionTreeClassifier(max_features=tries),
        RandomForestClassifier(10, max_features=tries),
        KNeighborsClassifier(1, metric="cosine"),
    ]
    scores = []
    for learner in learners:
        learner.fit(bag, labels)
        has_proba = hasattr(learner, "predict_proba")
        scores.append(learner.predict_proba(test)[:, 1] if has_proba else learner.decision_function(test))
    return scores
