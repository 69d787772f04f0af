"""Synthetic input images."""

import numpy as np
from PIL import Image, ImageDraw


def make_concept_image():
    """Return a synthetic hand-drawn map, its ground-truth masks and its class colors (0 to 1).

    The image includes pixel noise, outlines, grid lines and text, which segmentation must ignore.
    """
    colors = {"sea": (104, 150, 172), "land": (196, 200, 140), "desert": (232, 190, 110), "forest": (70, 112, 62)}
    colors |= {"mountains": (130, 106, 90), "snow": (245, 245, 245), "marsh": (96, 128, 112), "lakes": (104, 150, 172)}
    ellipses_by_class = {
        "land": [(430, 330, 290, 225), (760, 470, 250, 190), (1060, 170, 75, 60)],
        "snow": [(390, 175, 120, 45)],
        "mountains": [(420, 290, 190, 55)],
        "forest": [(290, 420, 95, 65)],
        "desert": [(820, 530, 140, 85)],
        "marsh": [(560, 470, 55, 40)],
        "lakes": [(690, 380, 45, 28)],
    }
    image, ground_truth = Image.new("RGB", (1200, 750), colors["sea"]), {}
    draw, angle = ImageDraw.Draw(image), np.linspace(0, 2 * np.pi, 200)
    for name, ellipses in ellipses_by_class.items():
        ground_truth[name] = Image.new("L", image.size)
        for x, y, radius_x, radius_y in ellipses:
            radius_scale = 1 + 0.08 * np.sin(5 * angle + x) + 0.05 * np.sin(9 * angle + y)
            outline = list(
                zip(
                    x + radius_x * radius_scale * np.cos(angle),
                    y + radius_y * radius_scale * np.sin(angle),
                    strict=True,
                )
            )
            draw.polygon(outline, colors[name], "black" if name == "land" else None, 3)
            ImageDraw.Draw(ground_truth[name]).polygon(outline, 255)
    for x in range(100, 1200, 200):
        draw.line([(x, 0), (x, 750)], (40, 40, 50), 2)
    draw.rectangle((8, 8, 1191, 741), None, (30, 20, 10), 6)
    draw.text((40, 640), "THE WIDE SEA", (20, 20, 30), font_size=54, stroke_width=1)
    draw.text((700, 60), "Cold Strait", "white", font_size=44, stroke_width=1)
    draw.text((730, 505), "Dry Lands", (60, 30, 10), font_size=36)
    pixel_noise = np.random.default_rng(1).normal(0, 4, (750, 1200, 1))
    class_colors = {
        name: tuple(np.divide(color, 255)) for name, color in colors.items() if name not in ("land", "lakes")
    }
    return (
        Image.fromarray(np.clip(np.asarray(image) + pixel_noise, 0, 255).astype(np.uint8)),
        ground_truth,
        class_colors,
    )
