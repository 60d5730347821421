"""A river learner on a stream with three kinds of drift. It needs `pip install ".[river]"`, and draws drift.png."""

from itertools import islice

import numpy as np
from matplotlib.figure import Figure
from river import linear_model, multioutput, optim

from deap_mlgen import generate
from deap_mlgen.streams import Change, Stream

benchmark = generate(5, cardinality=2, dependency=0.2, n_faces=1, fit="population", random_state=0)
changes = {
    "sudden": Change(3_000, "boundary"),
    "gradual": Change(7_000, "boundary", width=1_500),
    "incremental": Change(11_000, "boundary", width=1_500, incremental=True),
}
model = multioutput.ClassifierChain(linear_model.LogisticRegression(optim.Adam(0.05), intercept_lr=0.05))
errors = []
for x, y in islice(Stream(benchmark, changes.values(), random_state=0), 14_000):
    x = {name: 4 * (value - 0.5) for name, value in x.items()}
    predicted = model.predict_one(x)  # test, and then train
    errors.append(np.mean([predicted.get(label) != truth for label, truth in y.items()]))
    model.learn_one(x, y)

losses = np.reshape(errors, (-1, 100)).mean(axis=1)
ax = Figure(figsize=(7, 2.8), layout="constrained").subplots()
ax.plot(100 * np.arange(len(losses)) + 50, losses)
for name, change in changes.items():
    ax.axvspan(change.at - change.width / 2 - 10, change.at + change.width / 2 + 10, color="0.85", zorder=0)
    ax.text(change.at, 1.02, name, ha="center", transform=ax.get_xaxis_transform())
ax.set(xlabel="row", ylabel="Hamming loss on 100 rows", ylim=0)
ax.figure.savefig("drift.png", dpi=110)
print(f"Hamming loss: {losses[25:30].mean():.3f} before the sudden drift, and {losses[30]:.3f} just after it")
