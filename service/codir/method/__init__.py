"""The mathematics of CoDiR and of comparing pictures: NumPy in, NumPy out.

Shapes use the paper's names: n_c classes, n_e environments, n_l context labels, rank k.
Equation and section numbers are the paper's.
"""
