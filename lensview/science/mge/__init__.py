"""Multi-Gaussian expansions (MGE): a galaxy as a sum of concentric elliptical Gaussians.

An MGE needs no basis. It is the clean form in which a galaxy enters the PCA, and it gives the PCA fit
its centre, angle and first mask. Start with `fit`.
"""
