"""`coensemble demo --review`: the page on made-up support tickets."""

import csv
import random

import typer

from coensemble._utils.scratch import scratch_folder
from coensemble.cli._options import Labeling, Learning, Reading
from coensemble.cli.review._run import run

_THINGS = [
    "kettle",
    "desk lamp",
    "backpack",
    "monitor",
    "blender",
    "tent",
    "keyboard",
    "rain jacket",
]
_OPENINGS = [
    "",
    "",
    "",
    "Hello. ",
    "Hi there! ",
    "Sorry to bother you. ",
    "This is my second message. ",
]
_ENDINGS = ["", "", "", " Thanks!", " Please help.", " What can I do?", " It is rather urgent."]
_MESSAGES = {
    "account": [
        "I forgot my password and the reset link never comes.",
        "The site locked me out while I was ordering a {}.",
        "How do I change the email address on my profile?",
        "Please delete everything that you know about me.",
        "The code that you text me for signing in is always rejected.",
        "Someone else seems to have logged in as me and ordered a {}.",
    ],
    "billing": [
        "You charged my card twice for one {}.",
        "I need an invoice for the {} with my company's name on it.",
        "The discount code was accepted, yet I paid the full price for the {}.",
        "There is a payment on my statement that I do not recognise.",
        "Can I pay for the {} in three instalments?",
        "Why is the total for the {} higher than what the basket showed?",
    ],
    "delivery": [
        "My {} was due on Monday and still is not here.",
        "Tracking says that the {} was delivered, but I have nothing.",
        "Can the courier leave the {} with a neighbour?",
        "I have moved. Could you send the {} to the new address?",
        "The parcel with my {} has been stuck at the depot for a week.",
        "Do you ship to Norway, and how long would a {} take?",
    ],
    "faulty product": [
        "The {} arrived with a crack down one side.",
        "After two days the {} simply stopped working.",
        "A part of the {} is missing from the box.",
        "The new {} gives off a strange smell.",
        "My {} fell apart the first time that I used it.",
        "Is it normal that the {} rattles like this?",
    ],
    "returns": [
        "I changed my mind about the {} and would like to send it back.",
        "Where do I get a label to return the {}?",
        "Can I swap the {} for one in another colour?",
        "You have had the {} back for two weeks. When do I get my money?",
        "The {} was a gift. Can I exchange it without the receipt?",
        "How many days do I have to decide whether to keep the {}?",
    ],
}


def run_demo(seed: int, port: int, *, opens_browser: bool) -> None:
    rng, messages = random.Random(seed), [text for each in _MESSAGES.values() for text in each]
    tickets = [
        [
            rng.choice(_OPENINGS)
            + rng.choice(messages).format(rng.choice(_THINGS))
            + rng.choice(_ENDINGS)
        ]
        for _ in range(1000)
    ]
    typer.echo(
        "1,000 made-up support tickets without labels. They and your answers go when you stop."
    )
    with scratch_folder() as folder:
        with open(folder / "tickets.csv", "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([["message", "topic"], *([*each, ""] for each in tickets)])
        run(
            Reading(folder / "tickets.csv", None, None, None, None),
            Labeling("topic", None, [], False, None, [], list(_MESSAGES)),
            Learning(60, seed, -1, [], [], None, None),
            None,
            port,
            opens_browser=opens_browser,
        )
