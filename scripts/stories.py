"""Simple stories, put together at random from sentences that were written for ChalkLM.

Stored runs know their text by its fingerprint, so the result must never change. A better text needs a new name.
"""

import random
import re

STORIES = 1200

# Each {slot} is filled from the list of that name. A number after the name makes it the same all through a story.
WORDS = {
    "name": "Ada|Ben|Chen|Dina|Eli|Femi|Gus|Hana|Ivo|Jun|Kai|Lina|Mia|Noor|Omar|Pia|Quinn|Ravi|Sam|Tara|Uma|Vera|Wen"
    "|Xavi|Yusuf|Zoe",
    "animal": "fox|cat|dog|frog|bear|duck|goat|mouse|rabbit|horse|robot|dragon|squirrel|lion|zebra|turtle|wolf|seal",
    "looks": "little|big|young|brown|grey|quiet|clever|sleepy|friendly|quick|shy|hungry|tall|brave",
    "colour": "red|blue|green|yellow|white|black|silver|purple|golden|pink",
    "thing": "ball|kite|hat|book|box|key|map|drum|boat|lamp|bell|scarf|cup|ring|flag|spoon|basket|jacket",
    "place": "forest|garden|park|school|market|library|kitchen|village|field|station|castle|museum",
    "near": "river|lake|bridge|gate|tree|wall|hill|pond|road|tower|window|door",
    "spot": "under the|behind the|next to the|near the|in front of the",
    "food": "bread|soup|cake|rice|cheese|apples|berries|pancakes|pizza|noodles|carrots|honey",
    "day": "Monday|Tuesday|Wednesday|Thursday|Friday|Saturday|Sunday",
    "time": "morning|evening|day|night|afternoon",
    "season": "spring|summer|autumn|winter",
    "weather": "The sun was warm|The wind was cold|It began to rain|Snow lay on the ground|The sky was clear"
    "|The birds were singing|There were dark clouds in the sky|Everything was still",
    "went": "walked|ran|went|hurried|skipped|rode",
    "said": "said|said|called|whispered|shouted",
    "glad": "happy|glad|proud|pleased|excited",
    "low": "sad|worried|tired|lonely|cross",
    "play": "sing|dance|swim|read|draw|jump|climb|count|cook|paint|whistle|juggle",
    "make": "house|raft|swing|nest|tent|cart|ladder|table",
    "stuff": "sticks|stones|paper|string|leaves|wood",
    "count": "two|three|four|five|six|seven|eight|nine|ten",
    "how": "slowly|quickly|carefully|quietly|at once",
}
OPENINGS = [
    "Once upon a time, there was a {looks} {animal1}. It had a friend called {name1}.",
    "One {time}, {name1} {went} to the {place1} with a {looks} {animal1}.",
    "On {day}, {name1} met a {looks} {animal1} in the {place1}.",
    "A {looks} {animal1} lived {spot} {near}. Every {time}, {name1} came to visit.",
    "It was {season}, and {name1} was in the {place1}. A {animal1} was there too.",
    "{name1} had a {looks} {animal1}. They liked to {play} in the {place1}.",
]
ASIDES = ["{weather}.", "{weather}.", "They had {food} for lunch.", "The {animal1} ate some {food}.", "", ""]
# A plot is a row of beats, and a beat can be told in several ways.
PLOTS = [
    [
        "The {animal1} had lost its {colour1} {thing1}.|The {animal1} was {low}, because its {thing1} was gone.",
        '"Where is my {thing1}?" it asked.|"Can you help me?" it asked.|"Have you seen my {thing1}?" it asked.',
        '"Let us look for it," {said} {name1}.|"Don\'t worry," {said} {name1}. "I will help you."',
        "They looked {spot} {near}, but it was not there.|They asked a {animal}, but it did not know.",
        "At last they found the {thing1} {spot} {near}.|Then {name1} saw the {thing1} {spot} {near}.",
    ],
    [
        "The {animal1} wanted to learn how to {play1}.|The {animal1} did not know how to {play1}.",
        '"Will you teach me?" it asked.|"It is too hard," it {said}.|"How do you do that?" it asked.',
        '"Watch me," {said} {name1}.|"Try again," {said} {name1}.|"You can do it!" {said} {name1}.',
        "The {animal1} tried {count} times.|They practised for {count} days.|At first it went very badly.",
        "Soon the {animal1} could {play1} very well.|In the end, they could both {play1}.",
    ],
    [
        '"Let us build a {make1}," {said} {name1}.|They wanted to make a {make1}.',
        "{name1} found some {stuff}, and the {animal1} brought {stuff}.|They made it out of {stuff}.",
        "They worked {how}, but the {make1} fell down.|The first {make1} was too small.",
        "So they began again.|Then {name2} came to help.|{name1} had a better idea.",
        "The new {make1} was big and strong.|When it was ready, they painted it {colour}.",
    ],
    [
        "They found a {colour1} {thing1} {spot} {near}.|Suddenly they saw a {colour1} {thing1}.",
        '"Whose is it?" asked {name1}.|"What is that?" asked the {animal1}.|"Look at this!" {said} {name1}.',
        "They picked it up {how} and {went} to the {place}.|They showed it to a {looks} {animal}.",
        '"That is my {thing1}!" {said} {name2}.|Just then {name2} came to look for it.',
        "{name2} thanked them and gave them some {food}.|{name2} was very {glad} to have it back.",
    ],
    [
        "The {animal1} was very hungry.|It was time to eat.|{name1} had a bag full of {food1}.",
        '"Do you like {food1}?" asked {name1}.|"Would you like some {food1}?" asked {name1}.',
        '"Yes, please," {said} the {animal1}.|"I have never tried that," {said} the {animal1}.',
        "They sat down {spot} {near} and shared the {food1}.|There was enough for {count} friends.",
        "A {looks} {animal} came and ate the rest.|Everyone said that it was very good.",
    ],
    [
        '"I can run faster than you," {said} the {animal1}.|"Let us race to the {near1}!" {said} {name1}.',
        "They ran past the {place} and round the {near}.|Off they went, as fast as they could.",
        "But the {animal1} stopped to look at a {colour} {thing}.|But {name1} had to stop and rest.",
        '"Wait for me!" it {said}.|"Are you all right?" asked {name2}.|A {looks} {animal} cheered them on.',
        "They got to the {near1} at the same time.|Nobody won, and nobody minded.",
    ],
]
ENDINGS = [
    "The {animal1} was very {glad}.",
    '"Thank you, {name1}," {said} the {animal1}.',
    "Then they {went} home together.",
    "After that, they were the best of friends.",
    '"What a good day!" {said} {name1}.',
    "That night, the {animal1} slept well.",
]


def _story(chance: random.Random) -> str:
    kept: dict[str, str] = {}

    def pick(among: list[str]) -> str:
        return among[int(chance.random() * len(among))]  # only `random` is promised to be the same in every Python

    def fill(slot: re.Match[str]) -> str:
        word = pick([word for word in WORDS[slot[1]].split("|") if word not in kept.values()])
        return kept.setdefault(slot[0], word) if slot[2] else word

    beats = [pick(beat.split("|")) for beat in PLOTS[int(chance.random() * len(PLOTS))]]
    sentences = [pick(OPENINGS), pick(ASIDES), *beats, pick(ENDINGS)]
    return re.sub(r"\{([a-z]+)(\d?)\}", fill, " ".join(filter(None, sentences)))


def stories() -> str:
    chance = random.Random(1)
    return "\n\n".join(_story(chance) for _ in range(STORIES)) + "\n"
