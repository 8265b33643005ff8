"""Trimtab's classifiers, and scikit-learn's with defaults that suit real tables."""

from collections.abc import Iterator

from trimtab import Component, hookimpl

WITHIN_ENSEMBLES = [
    "imblearn.pipeline.Pipeline",
    "imblearn.under_sampling._prototype_selection._random_under_sampler.RandomUnderSampler",
    "sklearn.tree._tree.Tree",
]
# With imbalanced-learn's stumps, RUSBoost gives up whenever the first is no better than chance.
SMALL_TREE = {"use": "sklearn.tree:DecisionTreeClassifier", "max_depth": 3}
BALANCED_ENSEMBLES = {
    "balanced-bagging": (
        "_bagging.BalancedBaggingClassifier",
        "Bagged trees, each on a balanced sample.",
        "Maclin and Opitz (1997), AAAI",
    ),
    "balanced-random-forest": (
        "_forest.BalancedRandomForestClassifier",
        "A random forest with a balanced sample for each tree.",
        "Chen, Liaw and Breiman (2004), UC Berkeley technical report 666",
    ),
    "easy-ensemble": (
        "_easy_ensemble.EasyEnsembleClassifier",
        "AdaBoost on each of several balanced samples.",
        "Liu, Wu and Zhou (2009), IEEE Trans. Systems, Man, and Cybernetics B 39(2)",
    ),
    "rus-boost": (
        "_weight_boosting.RUSBoostClassifier",
        "AdaBoost with a new balanced sample in each round.",
        "Seiffert et al. (2010), IEEE Trans. Systems, Man, and Cybernetics A 40(1)",
    ),
}


def _weights_are_not_repeats(reason: str) -> dict[str, str]:
    forms = ("dense", "sparse")
    return {f"check_sample_weight_equivalence_on_{form}_data": reason for form in forms}


@hookimpl
def trimtab_classifiers() -> Iterator[Component]:
    yield Component(
        "lda",
        "trimtab_plugins.classifiers.lda:LDA",
        "Linear discriminant analysis from class moments.",
        rebalanced_by=["priors"],
        accepts=[],
        reference="Xie and Qiu (2007), Pattern Recognition 40",
    )
    relative_weights = {
        "check_sample_weight_equivalence_on_dense_data": "Only the ratios of the weights matter."
    }
    yield Component(
        "additive",
        "trimtab_plugins.classifiers.additive:AdditiveClassifier",
        "A smooth curve for each column, added up.",
        rebalanced_by=[],
        accepts=["missing", "categories"],
        reference="Hastie, Buja and Tibshirani (1995), Annals of Statistics 23(1)",
        differences=relative_weights,
    )
    yield Component(
        "gbm",
        "trimtab_plugins.classifiers.gbm:GBMClassifier",
        "Regularised boosted trees, sized to the rare class.",
        rebalanced_by=[],
        accepts=["missing", "categories"],
        reference="Chen and Guestrin (2016), KDD",
        differences=relative_weights,
    )
    yield Component(
        "forest",
        "trimtab_plugins.classifiers.forest:ForestClassifier",
        "The vote of deep trees, for fine detail.",
        rebalanced_by=[],
        accepts=["missing", "categories"],
        reference="Breiman (2001), Machine Learning 45(1)",
        differences=relative_weights,
    )
    yield Component(
        "kernel",
        "trimtab_plugins.classifiers.kernel:KernelClassifier",
        "One smooth surface over all columns.",
        rebalanced_by=[],
        accepts=["missing", "categories"],
        reference="Williams and Seeger (2001), NIPS 13",
        differences=relative_weights,
    )
    yield Component(
        "blend",
        "trimtab_plugins.classifiers.blend:BlendClassifier",
        "A weighted mean of several models.",
        accepts=["missing", "categories"],
        differences=relative_weights,
    )
    yield Component(
        "logistic",
        "sklearn.linear_model:LogisticRegression",
        "Logistic regression with a ridge penalty.",
        rebalanced_by=["class_weight"],
        accepts=[],
        defaults={"max_iter": 1000},
    )
    yield Component(
        "qda",
        "sklearn.discriminant_analysis:QuadraticDiscriminantAnalysis",
        "Quadratic discriminant analysis, regularised.",
        rebalanced_by=["priors"],
        accepts=[],
        # The default solver refuses a class that has fewer rows than columns.
        defaults={"solver": "eigen", "shrinkage": 0.2, "tol": 0.0},
    )
    yield Component(
        "knn",
        "sklearn.neighbors:KNeighborsClassifier",
        "A vote of the nearest neighbours.",
        rebalanced_by=[],
        trusted=[
            "sklearn.metrics._dist_metrics.EuclideanDistance64",
            "sklearn.neighbors._kd_tree.KDTree",
        ],
        accepts=[],
    )
    yield Component(
        "naive-bayes",
        "sklearn.naive_bayes:GaussianNB",
        "Gaussian naive Bayes.",
        rebalanced_by=["priors"],
        accepts=[],
        # Else a 0/1 column that is constant in one class outvotes all the others.
        defaults={"var_smoothing": 0.01},
        differences=_weights_are_not_repeats("The smoothing comes from unweighted variances."),
    )
    yield Component(
        "mlp",
        "sklearn.neural_network:MLPClassifier",
        "A small neural network.",
        rebalanced_by=[],
        trusted=["sklearn.neural_network._stochastic_optimizers.AdamOptimizer"],
        accepts=[],
        defaults={
            "hidden_layer_sizes": (32,),
            "learning_rate_init": 0.01,
            "alpha": 0.3,
            "tol": 1e-3,
            "max_iter": 500,
        },
    )
    yield Component(
        "tree",
        "sklearn.tree:DecisionTreeClassifier",
        "A decision tree.",
        rebalanced_by=["class_weight"],
        trusted=["sklearn.tree._tree.Tree"],
        accepts=["missing"],
        defaults={"min_samples_leaf": 5},
        differences=_weights_are_not_repeats("A leaf's least size counts rows, not weights."),
    )
    yield Component(
        "random-forest",
        "sklearn.ensemble:RandomForestClassifier",
        "A random forest.",
        rebalanced_by=["class_weight"],
        trusted=["sklearn.tree._tree.Tree"],
        accepts=["missing"],
        reference="Breiman (2001), Machine Learning 45",
        example={"n_estimators": 10},
        differences=_weights_are_not_repeats("A bootstrap of repeated rows is another draw."),
    )
    yield Component(
        "boosting",
        "sklearn.ensemble:HistGradientBoostingClassifier",
        "Gradient-boosted trees on histograms.",
        rebalanced_by=["class_weight"],
        trusted=[
            "functools.partial",
            "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
            "sklearn.utils.validation.check_array",
        ],
        accepts=["missing", "categories"],
        reference="Friedman (2001), Annals of Statistics 29(5)",
        # With leaves of 20 rows, a small under-sampled table is never split. Early stopping
        # would start at 10,000 rows, so for some samplers only, and on a split that holds copies.
        defaults={"min_samples_leaf": 5, "l2_regularization": 1.0, "early_stopping": False},
        example={"max_iter": 10},
        differences=_weights_are_not_repeats("A leaf's least size counts rows, not weights."),
    )
    for name, (path, summary, reference) in BALANCED_ENSEMBLES.items():
        yield Component(
            name,
            f"imblearn.ensemble:{path.partition('.')[2]}",
            summary,
            reference=reference,
            trusted=[f"imblearn.ensemble.{path}", *WITHIN_ENSEMBLES],
            defaults={"estimator": SMALL_TREE} if name == "rus-boost" else {},
            example={"n_estimators": 5},
            differences=_weights_are_not_repeats("A sample of repeated rows is another draw."),
        )
