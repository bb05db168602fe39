"""Lightning: one DataModule, one LightningModule for every generator, and the stages of a fit."""
