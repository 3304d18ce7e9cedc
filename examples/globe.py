"""Map a field on the globe from scattered measurements, and see how far the map can be trusted.

Usage: python globe.py TABLE COLUMN FIGURE.png

TABLE has the columns lat and lon, in degrees, and the measured number in COLUMN. Give a skewed
amount, such as rainfall, as its logarithm. `spherekernels run` does all this, with coastlines.
"""

import sys

import numpy as np
from matplotlib.figure import Figure
from sklearn.cluster import KMeans
from sklearn.metrics import r2_score
from sklearn.model_selection import GroupKFold, KFold

from spherekernels import SphereRidge, read_dataset

table, column, out = sys.argv[1:]

# Degrees become unit vectors, so neither the poles nor the date line are an edge.
data = read_dataset(table, target=column, latitude="lat", longitude="lon")
X, y = data.X, data.y
model = SphereRidge().fit(X, y)  # for places, this is kriging
print(f"Kernel: {model.kernel_}")

# A held-out station has others beside it. Most of a map has none, as a held-out region has none.
regions = KMeans(6, random_state=0).fit_predict(X)
plans = {
    "places": KFold(6, shuffle=True, random_state=0).split(X),
    "regions": GroupKFold(6).split(X, groups=regions),
}
for name, splits in plans.items():
    ends, km = np.empty((len(y), 2)), np.empty(len(y))
    for train, test in splits:
        ends[test] = SphereRidge(model.kernel_).fit(X[train], y[train]).predict_interval(X[test])
        km[test] = 6371 * np.arccos((X[test] @ X[train].T).max(axis=1).clip(max=1))
    inside = np.mean((ends[:, 0] <= y) & (y <= ends[:, 1]))
    print(
        f"R² on held-out {name}: {r2_score(y, ends.mean(axis=1)):.2f} at a median of "
        f"{np.median(km):,.0f} km from a station; {inside:.0%} inside their 90% intervals"
    )

lon, lat = np.radians(np.meshgrid(np.arange(-179, 180, 2), np.arange(-89, 90, 2)))
grid = np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)
low, high = model.predict_interval(grid.reshape(-1, 3)).T

figure = Figure(figsize=(7, 2.5), layout="constrained")
axes = figure.subplots(1, 2, subplot_kw={"projection": "hammer"})
layers = {column: (low + high) / 2, "± of the 90% interval": (high - low) / 2}
for ax, (title, values) in zip(axes, layers.items(), strict=True):
    picture = ax.pcolormesh(lon, lat, values.reshape(lon.shape), rasterized=True)
    figure.colorbar(picture, location="bottom", shrink=0.6).set_label(title, parse_math=False)
    ax.set(xticklabels=[], yticklabels=[])
    ax.plot(np.arctan2(X[:, 1], X[:, 0]), np.arcsin(X[:, 2]), "k.", markersize=0.5)  # the stations
figure.savefig(out, dpi=300)
