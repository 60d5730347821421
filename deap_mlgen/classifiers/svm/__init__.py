"""An SVM solver for many labels and values of C on one kernel matrix."""

from ._path import fit_svm_path
