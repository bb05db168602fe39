"""What a leaderboard's row is, where the name of its config would mislead."""

from typing import Any


def row_label(settings: dict[str, Any]) -> str:
    """From a run's flat settings, so that it stays true under overrides. Empty for most models."""
    match settings.get("model.generator"):
        case "ddpm":
            return "kind prior + diffusion"
        case "kinds":
            stage = settings.get("model.stage.generator")
            return f"kind prior + {stage}" if stage else "kind prior alone"
        case "diffsyn":
            name = settings["model.denoiser.name"]
            network = {"mlp": "MLP", "unet": "U-Net"}.get(name, name)
            return f"{network} diffusion, {'guided' if settings['model.w'] else 'unguided'}"
        case "prior":
            return "any training route"
    return ""
