"""Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness."""

COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000")
