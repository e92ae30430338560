"""The mathematics again, slowly: loops and scalars, straight from the equations."""

import math

import numpy as np


def dot(a, b):
    return sum(float(x) * float(y) for x, y in zip(a, b, strict=True))


def cosine(a, b):
    return dot(a, b) / math.sqrt(dot(a, a) * dot(b, b))


def environment_mask(context, members):
    """M^e: the sum, over an environment's labels, of the image's indicator."""
    labels = range(len(members))
    return [
        [sum(image[k] for k in labels if members[k][j]) for j in range(len(members[0]))]
        for image in context
    ]


def weighted_mean(values, weights):
    return dot(values, weights) / sum(weights) if sum(weights) else 0.0


def means_and_templates(critics, classes, environments):
    """Section 3.0.2: T_ij = E_{e_j}[f_ij] - E_{c_i}[f_ij]."""
    _, n_c, n_e = critics.shape
    means, templates = np.zeros((n_c, n_e)), np.zeros((n_c, n_e))
    for i in range(n_c):
        for j in range(n_e):
            means[i, j] = weighted_mean(critics[:, i, j], environments[:, j])
            templates[i, j] = means[i, j] - weighted_mean(critics[:, i, j], classes[:, i])
    return means, templates


def rebuild(u, s, v):
    """Section 3.0.5: the sum of outer products."""
    return sum(s[k] * np.outer(u[:, k], v[k]) for k in range(len(s)))


def truncated(d, rank):
    u, s, v = np.linalg.svd(d)
    return rebuild(u, s[:rank], v)


def f1(predicted, truth):
    right = sum(p and t for p, t in zip(predicted, truth, strict=True))
    return 2 * right / (sum(predicted) + sum(truth))


def paper_edit(factors, templates, thresholds, add, remove):
    """The edited D. The added row is the least-squares fit of its template in the image's basis."""
    d, u = rebuild(factors.u, factors.s, factors.v), factors.u.astype(float)
    absent = [i for i, t in enumerate(thresholds) if cosine(d[i], templates[i]) <= t]
    u[remove] = sum(factors.u[i] for i in absent) / len(absent) if absent else 0
    u[add] = np.linalg.lstsq((factors.s[:, None] * factors.v).T, templates[add])[0]
    return rebuild(u, factors.s, factors.v)


def paper_similarity(query, other, templates, thresholds):
    """Section 4.2: mean_cos over the classes with cos(D_c, T_c) > 0.75 t_c."""
    rows = [i for i, t in enumerate(thresholds) if cosine(query[i], templates[i]) > 0.75 * t]
    rows = rows or range(len(thresholds))
    return sum(cosine(query[i], other[i]) for i in rows) / len(rows)


def structured_critics(p, e):
    """With the reference class, whose p is 0, as the last row."""
    return np.array([[(ej - pi) / (ej * (1 + ej) + pi) for ej in e] for pi in [*p, 0]])


def occupancy(p, e):
    """How far along the way from the absent row to the present one each class's row lies."""
    *rows, absent = structured_critics(p, e)
    way = structured_critics([1], e)[0] - absent
    return [dot(row - absent, way) / dot(way, way) for row in rows]


def fisher_loss(critics, classes, environments, multiplier, rho):
    """Algorithm 1, line by line. Returns the loss and the constraints."""
    n, n_c, n_e = critics.shape
    loss, constraints = 0.0, np.zeros((n_c, n_e))
    for i in range(n_c):
        for j in range(n_e):
            o_e = [critics[k, i, j] * environments[k, j] for k in range(n)]
            o_c = [critics[k, i, j] * classes[k, i] for k in range(n)]
            c = constraints[i, j] = 1 - (0.5 * dot(o_e, o_e) / n + 0.5 * dot(o_c, o_c) / n)
            loss -= sum(o_e) / n - sum(o_c) / n + multiplier[i, j] * c - rho / 2 * c**2
    return loss, constraints
