"""Trimtab's LDA, and scikit-learn's classifiers with defaults that suit real tables."""

from collections.abc import Iterator

from trimtab import Component, hookimpl


def _weights_are_not_repeats(reason: str) -> dict[str, str]:
    forms = ("dense", "sparse")
    return {f"check_sample_weight_equivalence_on_{form}_data": reason for form in forms}


@hookimpl
def trimtab_classifiers() -> Iterator[Component]:
    yield Component(
        "lda",
        "trimtab_plugins.classifiers.lda:LDA",
        "Linear discriminant analysis from class moments.",
        accepts=[],
        reference="Xie and Qiu (2007), Pattern Recognition 40",
    )
    yield Component(
        "logistic",
        "sklearn.linear_model:LogisticRegression",
        "Logistic regression with a ridge penalty.",
        accepts=[],
        defaults={"max_iter": 1000},
    )
    yield Component(
        "qda",
        "sklearn.discriminant_analysis:QuadraticDiscriminantAnalysis",
        "Quadratic discriminant analysis, regularised.",
        accepts=[],
        # The default solver refuses a class that has fewer rows than columns.
        defaults={"solver": "eigen", "shrinkage": 0.2, "tol": 0.0},
    )
    yield Component(
        "knn",
        "sklearn.neighbors:KNeighborsClassifier",
        "A vote of the nearest neighbours.",
        accepts=[],
    )
    yield Component(
        "naive-bayes",
        "sklearn.naive_bayes:GaussianNB",
        "Gaussian naive Bayes.",
        accepts=[],
        # Else a 0/1 column that is constant in one class outvotes all the others.
        defaults={"var_smoothing": 0.01},
        differences=_weights_are_not_repeats("The smoothing comes from unweighted variances."),
    )
    yield Component(
        "mlp",
        "sklearn.neural_network:MLPClassifier",
        "A small neural network.",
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
        accepts=["missing"],
        defaults={"min_samples_leaf": 5},
        differences=_weights_are_not_repeats("A leaf's least size counts rows, not weights."),
    )
    yield Component(
        "random-forest",
        "sklearn.ensemble:RandomForestClassifier",
        "A random forest.",
        accepts=["missing"],
        reference="Breiman (2001), Machine Learning 45",
        example={"n_estimators": 10},
        differences=_weights_are_not_repeats("A bootstrap of repeated rows is another draw."),
    )
    yield Component(
        "boosting",
        "sklearn.ensemble:HistGradientBoostingClassifier",
        "Gradient-boosted trees on histograms.",
        accepts=["missing", "categories"],
        reference="Friedman (2001), Annals of Statistics 29(5)",
        # With leaves of 20 rows, a small under-sampled table is never split.
        defaults={"min_samples_leaf": 5, "l2_regularization": 1.0},
        example={"max_iter": 10},
        differences=_weights_are_not_repeats("A leaf's least size counts rows, not weights."),
    )
