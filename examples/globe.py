"""Map a field on the globe from scattered measurements, with a Gaussian process.

Usage: python globe.py TABLE COLUMN FIGURE.png

TABLE has the columns lat and lon, in degrees, and the measured number in COLUMN. Give a skewed
amount, such as rainfall, as its logarithm.
"""

import sys

import numpy as np
from matplotlib.figure import Figure
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import WhiteKernel
from sklearn.model_selection import train_test_split

from spherekernels import Matern, read_dataset

table, column, out = sys.argv[1:]

# Degrees become unit vectors, so neither the poles nor the date line are an edge.
data = read_dataset(table, target=column, latitude="lat", longitude="lon")
X, X_new, y, y_new = train_test_split(data.X, data.y, random_state=0)

# The process learns the field's size, its length scale and the noise from the data.
kernel = 1.0 * Matern(nu=1.5, length_scale=0.5) + WhiteKernel(0.1)
model = GaussianProcessRegressor(kernel, normalize_y=True).fit(X, y)
print(f"Length scale: {np.degrees(model.kernel_.k1.k2.length_scale):.0f} degrees")
print(f"R² on held-out places: {model.score(X_new, y_new):.2f}")

lon, lat = np.radians(np.meshgrid(np.arange(-179, 180, 2), np.arange(-89, 90, 2)))
grid = np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)
mean, spread = model.predict(grid.reshape(-1, 3), return_std=True)

figure = Figure(figsize=(7, 2.5), layout="constrained")
axes = figure.subplots(1, 2, subplot_kw={"projection": "hammer"})
for ax, values, title in zip(axes, (mean, spread), (column, "standard deviation"), strict=True):
    picture = ax.pcolormesh(lon, lat, values.reshape(lon.shape), rasterized=True)
    figure.colorbar(picture, location="bottom", shrink=0.6).set_label(title, parse_math=False)
    ax.set(xticklabels=[], yticklabels=[])
    ax.grid(color="white", linewidth=0.3, alpha=0.5)  # every 30° east and 15° north
axes[1].plot(np.arctan2(X[:, 1], X[:, 0]), np.arcsin(X[:, 2]), "w.", markersize=1)  # the places
figure.savefig(out, dpi=300)
