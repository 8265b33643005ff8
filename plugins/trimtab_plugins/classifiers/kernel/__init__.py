"""A kernel model on copula scales."""

from trimtab_plugins.classifiers.kernel.estimator import KernelClassifier as KernelClassifier
