"""Generated footage of moving balls and belts, with the true centres.

A scene is a list of frames, and for each frame a list of (object, class, x, y).
"""

import cv2
import numpy as np

SIZE = WIDTH, HEIGHT = 640, 480
EXPOSURE_STEPS = 5
COLOURS = {"green": (70, 140, 60), "yellow": (60, 175, 195), "orange": (45, 105, 205)}
SKIN = (115, 140, 190)


def draw_ball(picture, colour, radius, x, y, blur=(0, 0)):
    """Shaded, with a highlight, and smeared over `blur` pixels."""
    reach = int(radius + np.abs(blur).max() + 2)
    rows = np.arange(max(int(y) - reach, 0), min(int(y) + reach, HEIGHT))[:, None]
    columns = np.arange(max(int(x) - reach, 0), min(int(x) + reach, WIDTH))
    under, total = picture[rows, columns], 0
    for moment in np.linspace(-0.5, 0.5, EXPOSURE_STEPS):
        dx, dy = (columns - x - moment * blur[0]) / radius, (rows - y - moment * blur[1]) / radius
        off_light = np.hypot(dx + 0.3, dy + 0.4)[..., None]
        ball = (1.15 - 0.45 * off_light) * colour + 110 * np.exp(-((off_light / 0.25) ** 2))
        alpha = ((1 - np.hypot(dx, dy)) * radius + 0.5).clip(0, 1)[..., None]
        total = total + alpha * ball + (1 - alpha) * under
    picture[rows, columns] = (total / EXPOSURE_STEPS).clip(0, 255)


def as_filmed(picture, rng):
    """With a lens's blur, flicker, sensor noise and JPEG."""
    cv2.setRNGSeed(int(rng.integers(1 << 30)))
    noise = cv2.randn(np.empty(picture.shape, np.int16), (0, 0, 0), (5, 5, 5))
    soft = cv2.GaussianBlur(picture, (3, 3), 0.7)
    noisy = cv2.addWeighted(soft, rng.normal(1, 0.015), noise, 1, 0, dtype=cv2.CV_8U)
    return cv2.imdecode(cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, 80])[1], 1)


def juggling(room, radius, rng, count=60, names=tuple(COLOURS)):
    """Three balls in a cascade before a photo of a room. A finger covers each while it is held."""
    room, frames, truth = cv2.resize(room, SIZE), [], []
    flight, held, top = rng.uniform(9, 18), 4, rng.uniform(220, 340)

    def place(time):
        throws, moment = divmod(time, flight + held)
        side, share = 1 - 2 * (throws % 2), min(moment / flight, 1)
        if share < 1:
            return np.array([320 + side * (190 * share - 70), 400 - 4 * top * share * (1 - share)])
        share = (moment - flight) / held
        return np.array([320 + side * (120 - 50 * share), 400 + 30 * np.sin(np.pi * share)])

    for number in range(count):
        picture, centres = room.copy(), []
        for ball, name in enumerate(names):
            time = number + ball * 2 * (flight + held) / 3
            (x, y), step = place(time), place(time + 0.5) - place(time - 0.5)
            draw_ball(picture, np.array(COLOURS[name]), radius, x, y, 0.25 * step)
            if y >= 400:
                ends = np.int32([(x - 0.3 * radius, y - radius), (x + radius / 2, y + 3 * radius)])
                cv2.line(picture, *ends, SKIN, int(0.5 * radius), cv2.LINE_AA)
            centres.append((ball, name, x, y))
        frames.append(as_filmed(picture, rng))
        truth.append(centres)
    return frames, truth


def bouncing(room, radius, rng, count=60, balls=6):
    """Balls of two colours thrown onto a floor. They pass before one another and behind a post."""
    room, frames, truth = cv2.resize(room, SIZE), [], []
    places = rng.uniform((150, -200), (490, 60), (balls, 2))
    speeds, floors = rng.uniform((-7, 0), (7, 25), (balls, 2)), rng.uniform(300, 440, balls)
    gravity, post = rng.uniform(2, 7), slice(400, 400 + int(3 * radius))
    for _ in range(count):
        for _ in range(10):
            speeds[:, 1] += gravity / 10
            places += speeds / 10
            speeds[(places[:, 1] > floors) & (speeds[:, 1] > 0), 1] *= -0.85
            speeds[
                (abs(places[:, 0] - 320) > 290) & ((places[:, 0] - 320) * speeds[:, 0] > 0), 0
            ] *= -1
        picture, centres = room.copy(), []
        for ball, (x, y) in enumerate(places):
            name = ("orange", "green")[ball % 3 == 0]
            draw_ball(picture, np.array(COLOURS[name]), radius, x, y, 0.2 * speeds[ball])
            if y >= 0 and not post.start - radius / 3 < x < post.stop + radius / 3:
                centres.append((ball, name, x, y))
        picture[:, post] = 90
        frames.append(as_filmed(picture, rng))
        truth.append(centres)
    return frames, truth


def spilling(room, radius, rng, count=60, balls=7):
    """A handful of balls dropped together. They scatter as they bounce, nearer and into shade."""
    room, frames, truth = cv2.resize(room, SIZE) // 2, [], []
    places = rng.uniform((270, -160), (390, -20), (balls, 2))
    speeds, floors = rng.uniform((-4, 25), (4, 55), (balls, 2)), rng.uniform(200, 300, balls)
    gravity, drifts = rng.uniform(5, 12), np.zeros(balls)
    for _ in range(count):
        for _ in range(10):
            speeds[:, 1] += gravity / 10
            places, floors = places + speeds / 10, floors + drifts / 10
            landed = (places[:, 1] > floors) & (speeds[:, 1] > drifts)
            speeds[landed] = speeds[landed] * (1, -0.75) + rng.normal(0, (3, 0), (landed.sum(), 2))
            drifts[landed] += rng.normal(0.5, 2, landed.sum())
        picture, centres = room.copy(), []
        for ball in floors.argsort():
            name, (x, y) = ("orange", "green")[int(ball % 3 == 0)], places[ball]
            light = 0.6 + 0.4 * np.exp(-((x - 320) ** 2 + (y - 250) ** 2) / 200**2)
            size = radius * np.clip(floors[ball] / 250, 0.6, 1.5)
            draw_ball(picture, light * np.array(COLOURS[name]), size, x, y, 0.1 * speeds[ball])
            if 0 <= x < WIDTH and 0 <= y < HEIGHT:
                centres.append((ball, name, x, y))
        frames.append(as_filmed(picture, rng))
        truth.append(centres)
    return frames, truth


def belt(radius, rng, count=120):
    """Balls and boxes carried rightwards in three lanes, on a belt that stops and shakes."""
    pace = rng.uniform(0.3, 2.5) * radius
    travel = np.cumsum(pace * (0.8 + np.sin(np.arange(count) / 9)).clip(0, 1))
    items = [
        (start, 120 * lane + rng.uniform(-20, 20), rng.choice(list(COLOURS)), rng.random() < 0.5)
        for lane in (1, 2, 3)
        for start in 300 - np.cumsum(radius * rng.uniform(2.6, 8, 100))
    ]
    frames, truth = [], []
    for moved in travel + rng.normal(0, 1, count):
        picture, centres = np.full((HEIGHT, WIDTH, 3), 70, np.uint8), []
        for number, (start, y, name, is_box) in enumerate(items):
            if not -radius < (x := start + moved) < WIDTH + radius:
                continue
            if is_box:
                corners = np.int32([(x - radius, y - radius), (x + radius, y + radius)])
                cv2.rectangle(picture, *corners, COLOURS[name], cv2.FILLED)
            else:
                draw_ball(picture, np.array(COLOURS[name]), radius, x, y)
            centres.append((number, str(name), x, y))
        frames.append(as_filmed(picture, rng))
        truth.append(centres)
    return frames, truth
