// Package plot draws embeddings as maps, by t-SNE or PCA, and evaluations as line charts. It writes SVG and PNG.
package plot
