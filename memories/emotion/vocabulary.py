"""The emotion lexicon, for English. Entries are separated by spaces; `_` joins a phrase and `*` takes any ending.

General sentiment lists rate "kill", "abort" and "dead" as tragedies, and agents write those about processes all day.
So this list holds only words that mean the same in a chat and in a log. The numbers are judgements, placed on the
valence and arousal plane of Russell's circumplex (1980).
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Feeling:
    valence: float
    arousal: float
    # What "not ..." makes of it. Empty where that only takes the feeling away, as in "not angry".
    negated: str
    # Words that name the feeling.
    named_by: str
    # Words that suggest it, and count for less.
    hinted_by: str = ""


FEELINGS = {
    "happy": Feeling(
        0.75,
        0.55,
        "disappointed",
        "happy happier happiest happily happiness joy joyful joyous glad delight* cheerful overjoyed enjoy* smiling"
        " smiled laughed laughing yay had_a_blast made_my_day 😀 😃 😄 😁 😊 🙂 😂",
        "great wonderful fantastic lovely awesome amazing brilliant excellent beautiful fun funny good_news celebrat*"
        " congrat* haha got_engaged got_married",
    ),
    "excited": Feeling(
        0.75,
        0.85,
        "disappointed",
        "excited exciting excitement thrill* ecstatic elated stoked psyched exhilarat* enthusias* woohoo can't_wait"
        " cannot_wait looking_forward look_forward over_the_moon 🎉 🥳 🤩",
        "eager breakthrough",
    ),
    "loving": Feeling(
        0.8, 0.5, "disappointed", "love loved loves loving adore* cherish* affection* ❤ 😍 🥰", "hug hugs hugged fond"
    ),
    "grateful": Feeling(0.7, 0.35, "", "grateful gratitude thankful blessed means_a_lot 🙏", "thanks thank appreciate"),
    "proud": Feeling(
        0.7,
        0.55,
        "ashamed",
        "proud proudly proudest triumph* nailed_it",
        "pride won accomplish* got_promoted graduated",
    ),
    "relieved": Feeling(
        0.55,
        0.25,
        "",
        "relieved relief phew thank_god thank_goodness finally_fixed finally_works",
        "thankfully luckily",
    ),
    "satisfied": Feeling(
        0.5,
        0.3,
        "frustrated",
        "satisfied satisfying pleased contented fulfilling rewarding went_well",
        "fixed solved resolved succeeded recovered impressed 👍",
    ),
    "hopeful": Feeling(
        0.5, 0.45, "worried", "hopeful optimistic optimism inspired inspiring encouraged", "hope hoping"
    ),
    "calm": Feeling(
        0.45, 0.1, "worried", "calm calming relaxed relaxing peaceful serene at_peace at_ease", "cozy cosy"
    ),
    "curious": Feeling(0.35, 0.5, "bored", "curious curiosity intrigu* fascinat*", "interesting"),
    "surprised": Feeling(
        0.1, 0.8, "", "surprised surprising astonish* amazed stunned shocked startled whoa 😮 😲", "wow surprise"
    ),
    "confused": Feeling(-0.3, 0.5, "", "confus* puzzled puzzling baffl* perplex* bewilder* makes_no_sense 😕"),
    "bored": Feeling(-0.35, 0.1, "", "bored boring boredom tedious", "dull"),
    "tired": Feeling(-0.4, 0.15, "", "tired tiring exhausting weary burnout burned_out burnt_out am_exhausted"),
    "concerned": Feeling(
        -0.45,
        0.6,
        "",
        "am_concerned concerned_about concerned_that alarming troubling",
        "failed failing failure failures crash crashed crashes crashing broke broken corrupted corruption oom"
        " out_of_memory unreachable suspicious fatal is_down went_down bad_news injured sick hospital",
    ),
    "alarmed": Feeling(
        -0.65,
        0.9,
        "",
        "alarmed breached data_breach security_breach ransomware hacked data_loss under_attack catastroph*",
        "outage emergency urgent brute_force intrusion compromised disaster kernel_panic",
    ),
    "worried": Feeling(-0.55, 0.65, "", "worried worry worries worrying uneasy apprehensive 😟", "threaten* lawsuit"),
    "anxious": Feeling(-0.6, 0.75, "", "anxious anxiety nervous dread dreading on_edge 😰"),
    "stressed": Feeling(-0.6, 0.75, "", "stressed stressful overwhelmed frantic", "stress struggling struggled"),
    "afraid": Feeling(
        -0.75,
        0.85,
        "",
        "afraid scared scary fear fears feared fearful frighten* terrified terrifying horrified 😱"
        " panicking panic_attack freaking_out",
    ),
    "frustrated": Feeling(
        -0.6,
        0.7,
        "",
        "frustrat* annoy* irritat* exasperat* fed_up sick_of tired_of ugh argh drives_me_crazy driving_me_crazy 😤",
        "damn useless ridiculous sucks nightmare",
    ),
    "angry": Feeling(
        -0.8,
        0.9,
        "",
        "angry angrier angrily anger furious livid outrage* enraged infuriat* pissed hate hated hates"
        " mad_at resent resentful 😠 😡",
        "unacceptable",
    ),
    "disgusted": Feeling(-0.7, 0.6, "", "disgust* revolting appall* sickening 🤮"),
    "disappointed": Feeling(
        -0.55,
        0.35,
        "",
        "disappoint* let_down letdown bummed bummer discouraged dissatisfied 😞",
        "unfortunately terrible awful horrible worst dislike",
    ),
    "ashamed": Feeling(-0.6, 0.5, "", "ashamed embarrass* humiliat* mortified guilty regret regrets regretted"),
    "lonely": Feeling(-0.65, 0.25, "", "lonely loneliness homesick feel_alone felt_alone"),
    "sad": Feeling(
        -0.75,
        0.3,
        "",
        "sad sadder sadness saddened unhappy upset depressed depressing miserable heartbroken heartbreaking devastat*"
        " grief grieving mourning sorrow despair hopeless cried crying passed_away funeral lost_my_job miss_him"
        " miss_her miss_you 😢 😭 💔",
        "sadly tragic painful laid_off divorce cancer diagnosed_with hospitalised hospitalized miscarriage",
    ),
}

# Phrases in which a word of feeling means something else.
FIGURES_OF_SPEECH = """
happy_path happy_eyeballs relief_valve pressure_relief tax_relief pain_relief stress_test stress_tests stress_testing
thanks_to no_worries don't_worry fixed_at fixed_to fixed_rate fixed_size fixed_width fixed_price fixed_cost fixed_point
resolved_to crash_course broken_down great_britain great_wall great_lakes emergency_contact emergency_exit
calm_down nervous_system happy_hour found_guilty pleaded_guilty hospital_in
"""

# "Died" is a loss when said of one of these, and routine when said of a worker or a battery.
DYING = "died dies dying"
DEAR_ONES = """
mother mom mum father dad parents sister brother son daughter wife husband partner friend aunt uncle cousin baby
grandma grandpa grandmother grandfather dog cat pet puppy he she
"""

# These undo a feeling as a negation does.
NEXT_TO_NONE = "hardly barely 0"
# What follows these is the speaker's real point.
CONTRASTS = "but however"
DEGREES = {
    **dict.fromkeys(["very", "so", "really", "super", "deeply", "truly", "totally", "such", "too"], 1.3),
    **dict.fromkeys(["extremely", "incredibly", "absolutely", "utterly", "completely", "terribly"], 1.5),
    **dict.fromkeys(["slightly", "somewhat", "bit", "little", "mildly", "kinda", "fairly"], 0.6),
}
