"""Operations on one image: noise, centres, masks, polar resampling, denoising and stretches.

Start with `frame`, which puts a stamp in the units that every later step uses.
"""
