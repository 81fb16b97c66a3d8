"""Verb frames for people. The first frame that finds a value wins."""

from facts.extraction.local import kinds, nouns
from facts.extraction.local import values as v
from facts.extraction.local.frames import Frame, link
from facts.extraction.local.words import words

_TEAM = v.headed_by(words("team squad department division"), least_words=2)
_WORKPLACE = v.headed_by(
    words("""hospital school bank bakery library university startup clinic restaurant factory museum agency company firm
    shop store lab council government cafe pharmacy hotel charity nonprofit warehouse airport studio""")
)
_WORKS = words("novel book thesis dissertation screenplay album migration redesign rewrite")
_CARS = words("car truck van pickup suv hatchback sedan estate wagon minivan convertible hybrid ev")
_EMPLOYER = v.either(v.name, _WORKPLACE)
_CITY = Frame("(based |living |located )?(in|out of)", "location", v.proper)
_FROM = Frame("from", "hometown", v.proper)
_AS = Frame("as", "job title", v.either(v.role, v.thing))
_AT = Frame("(working )?(at|for|with)", "employer", v.either(v.proper, _WORKPLACE, v.name), tails=(_CITY,))
_ON = Frame("on|in|of|for", "team", _TEAM)
_SCHOOL = Frame("at|from", "school", v.name)
_BORN_IN = Frame("in", "birthplace", v.place)
_BORN_ON = Frame("on|in", "birthday", v.date)
_SPORT = v.shaped(
    r"yoga|pilates|karate|judo|taekwondo|crossfit|ballet|boxing|kickboxing|jiu-jitsu|meditation|pottery|tai chi"
    r"|gymnastics|triathlons|marathons|aikido|archery|woodworking|calligraphy|fencing|climbing|bouldering"
)
_PASTIME = v.shaped(r"(?!(\w+thing|shopping|missing) )(\w+ )?\w{2,}ing(?= (every|on|most|twice|each|weekly) )")
_DIET = v.shaped("|".join(sorted(nouns.DIETS)))
_FAN = "is (a |an )?(big |huge |massive |lifelong |great )?"
_DEGREE = r"(a|an|my|his|her) (\S+ )?('s )?(degree|phd|doctorate|masters|master 's|bachelor 's|mba|bsc|msc|ba|diploma)"

FRAMES = (
    Frame("(live~|reside~) at", "address", v.street),
    Frame("(live~|reside~) (with \\S+ (\\S+ )?)?(in|near|outside|on)|is (based|located|settled) (in|out of)",
          "location", v.place),
    Frame("(move^|relocate^|emigrate^) (back |over |house |here )?(from (\\S+ ){1,3})?(to|into)|settle^ (down )?in",
          "location", v.place),
    Frame("(move^|switch^|transfer^|transferred) (back |over )?(from (\\S+ ){1,3})?(to|into)", "team", kinds.department,
          tails=(_AT,)),
    link("move^ (back |over )?(from (\\S+ ){1,3})?to", "uses", kinds.software),
    Frame("move^ (away from|out of)", "location", v.place, ends=True),
    Frame("is from|come~ from|hail~ from|grow^ up in|was (born and )?raised in|is a native of", "hometown", v.place),
    Frame("was born (on|in)", "birthday", v.date, tails=(_BORN_IN,)),
    Frame("was born in", "birthplace", v.place, tails=(_BORN_ON,)),
    Frame("is|turn^", "age", v.age),
    Frame("(is|work~) (in|on)", "time zone", v.name, before="time ?zone|time "),
    Frame("is (in|on)", "time zone", v.shaped(r"(utc|gmt)\S*|[ecmp][sd]t|ces?t|ist|jst|\w+(?= time( ?zone)? )")),
    Frame("(work~|is) (in|on|with|for)|is (part|a member) of|join^|(move^|switch^) to", "team", _TEAM, tails=(_AT,)),
    Frame("work~ (remotely |part-time |full-time )?(at|for)|is employed (at|by)|is (an employee|interning) (of|at)",
          "employer", _EMPLOYER, tails=(_AS, _CITY)),
    Frame("(start^|begin^) (working |work |a (new )?job |my (new )?job )?(at|for)|(was|get^) hired (by|at)"
          "|(get^|land^|take^|accept^|has) an? (new )?(job|position|role) (at|with)",
          "employer", v.organisation, tails=(_AS,)),
    # One joins people too, mostly "for" something.
    Frame("join^", "employer", v.organisation, tails=(_AS,), before="(?!(for|at|to|with|and) )"),
    Frame("work~ (part-time |full-time )?as|(was|get^|has been) (promoted to|hired as)|is employed as"
          "|(start^|get^|land^|has|take^) (a (new )?job|working|work) as|(earn~|make~) (a|my|his|her) living as",
          "job title", _AS.reader, tails=(_ON, _AT, _CITY)),
    Frame("leave^|quit^( my job at| working at)?|(resign^|retire^) from|stop^ working (at|for)"
          "|(was|get^) (fired|laid off) (from|by)", "employer", v.proper, ends=True),
    Frame("is|become^|has been", "job title", v.role,
          tails=(_ON, _AT, Frame("of", "employer", v.organisation), _CITY, _FROM)),
    # No list holds every trade. One that is practised at a named firm is a trade all the same.
    Frame("is(?= an? )", "job title", v.thing, tails=(_AT,), before="by (trade|profession)|for a living"),
    Frame("is(?= an? )", "job title", v.trade, tails=(_AT,)),
    Frame("has been (at|with)", "employer", v.proper, before="for|since"),
    Frame("has been in", "location", v.proper, before=r"for \S+ years|since \d"),
    Frame("call~", "location", v.shaped(r"\S+( \S+)?(?= home )")),
    Frame("(buy^|rent~|own~|has) an? (\\w+ )?(house|flat|apartment|home) in", "home", v.proper),
    Frame("work~ (from|out of)", "work location", v.either(v.shaped("home"), v.proper)),
    Frame("work~ in", "work location", v.proper, tails=(_AT,)),
    Frame("work~ in", "works in", v.either(v.name, _WORKPLACE), tails=(_AT,)),
    link("work~ on", "works_on", v.either(v.proper, v.headed_by(nouns.SYSTEMS | _WORKS))),
    link("work~ with", "works_with", v.proper),
    Frame("report~ (directly )?to", "manager", v.either(v.name, v.role)),
    Frame("(study~|is a student) at|attend~|go~ to (school|college|university) at|is enrolled at", "school", v.proper),
    link("(graduate^ from|study^ at)", "studied_at", v.name),
    Frame(f"study~|major~ in|is (doing|pursuing|getting) {_DEGREE} in", "studies", v.thing,
          many=True, tails=(_SCHOOL,)),
    Frame(f"study^|major^ in|(has|hold~|earn^|get^|finish^|complete^|graduate^ with) {_DEGREE} in", "studied", v.thing,
          many=True, tails=(link("at|from", "studied_at", v.name),)),
    link("(is|has been|start^) learning( (how )?to (play|speak)| how to| to)?|is taking(?= \\w+ (lessons|classes))",
         "learns", v.either(v.headed_by(nouns.INSTRUMENTS), v.taste)),
    Frame("teach~", "teaches", v.name, many=True, tails=(_AT,)),
    link("speak~( fluent| native| basic)?|can speak|is fluent in|know~|is a native|is bilingual in",
         "speaks", v.tongue),
    Frame("is( an?)?|has been( an?)?|(go^|become^|turn^)( an?)?|(follow~|eat~|keep~|is on)( an?)?", "diet", _DIET),
    Frame("is( an?)?", "nationality", v.shaped("|".join(sorted(nouns.NATIONALITIES))), before=r"[.,!]|and|citizen|$"),
    link("is allergic to|(has|develop^) an? (\\w+ )?allergy to", "allergic_to", v.thing),
    link("has( got)? an?( severe| mild| bad| serious)?", "allergic_to", v.shaped(r"\S+( \S+)?(?= allergy )")),
    link("is (intolerant|sensitive) to|can not (eat|have|digest|tolerate)", "cannot_eat", v.name),
    link("is", "cannot_eat", v.shaped(r"\w+(?= intolerant )|\w+-intolerant")),
    link("has|is|suffer~ from|(was|has been|get^) diagnosed with", "has_condition", v.headed_by(nouns.CONDITIONS)),
    Frame("is", "handedness", v.shaped("(left|right)[- ]handed")),
    Frame("is", "marital status", v.shaped("single|married|divorced|widowed|engaged"), before="[.,!]|now|$"),
    Frame("is", "height", v.amount, before="tall"),
    Frame("(is|get^|has been) (married|engaged) to|marry^|is dating", "partner", v.name),
    Frame("(commute~|go~|get~|travel~)( to work)? by", "commute", v.shaped("train|bus|bike|car|tram|metro|ferry")),
    Frame("go~ by|is (called|named|known as)|prefer~ to be called", "name", v.name),
    Frame("use~", "pronouns", v.shaped(r"(he|she|they)/\w+")),
    Frame("(is reachable|can be (reached|contacted)) (at|on)", "email", v.email),
    Frame("(is reachable|can be (reached|contacted)) (at|on)", "phone", v.phone),
    link("dislike~|hate~|detest~|loathe~|despise~|can not (stand|bear)", "dislikes", v.taste),
    link(f"like~|love~|enjoy~|adore~|{_FAN}fan of|is (big )?into|is (fond of|keen on|obsessed with|hooked on)"
         "|is (passionate|crazy|mad) about|has a passion for", "likes", v.taste),
    link("is an?( big| huge| massive| lifelong| avid| keen| total| real)?", "likes",
         v.shaped(r"(?!(big|huge|a|an|massive|lifelong) )\S+( \S+)?(?= (fan|lover|enthusiast|supporter) )")),
    link("(like~|love~|enjoy~)(?= (spending|being) )", "likes",
         v.shaped(r"spending time \w+( (my|the))?( (?!you|them)\w+)?|being (outdoors|outside|in nature)")),
    link("is interested in", "interested_in", v.taste),
    link("(prefer~|like~) to be (contacted|reached) (by|via|on)|(prefer~|favor~|favour~)( using| to use)?", "prefers",
         v.preference),
    link("(like~|take~|drink~|prefer~) (my|his|her)(?= (coffee|tea|steak|eggs) \\w)", "prefers", v.wording),
    link("is training for", "trains_for", v.thing),
    link("(specialize~|specialise~) in|is an expert (in|on)", "specializes_in", v.thing),
    Frame("go~ to", "school", v.headed_by(words("school primary high academy college university elementary"), 2)),
    link("go^ to", "studied_at", v.headed_by(words("school academy college university"), 2)),
    Frame("is a (mother|father|mom|mum|dad|parent) of", "children", v.amount),
    Frame("is a citizen of|(has|hold~) an?(?= \\w+ passport)", "nationality", v.shaped(r"\w+")),
    Frame("weigh~", "weight", v.amount),
    Frame("wake~ up at|get~ up at", "wakes at", v.schedule),
    link("listen~ to", "listens_to", v.name),
    link("is reading", "reads", v.proper),
    link("grow~", "grows", v.shaped(r"(?!(\w+ss|as) )\w+s")),
    link("is (friends|best friends) with", "has_friend", v.proper),
    link("is (afraid|scared|terrified) of|has a (fear|phobia) of", "fears", v.taste),
    link("avoid~", "avoids", v.name),
    link("play~|can play", "plays", v.either(v.headed_by(nouns.INSTRUMENTS), v.name)),
    link("play~ for", "plays_for", v.proper),
    link("(quit^|stop^) playing|give^ up", "plays", v.name, ends=True),
    link("do~|practise~|practice~|train~( in)?|run~|take^ up|start^", "practises", _SPORT),
    link("go~|take^ up", "practises", _PASTIME),
    link("collect~", "collects", v.thing),
    link("support~|root~ for", "supports", v.proper),
    link("volunteer~ (at|for|with)", "volunteers_at", v.thing),
    link("is a member of|belong~ to", "member_of", v.thing),
    link("coach~", "coaches", v.name),
    link("drink~", "drinks", v.name),

    link("take~|is on", "takes", v.shaped(r"\w{3,}(in|ine|ol|pril|zole|pam|fen|artan)|vitamin \w+")),
    Frame("drive~", "car", v.either(v.proper, v.headed_by(_CARS))),
    link("ride~", "rides", v.either(v.proper, v.headed_by(nouns.POSSESSIONS))),
    link("(sing~|dance~|act~|play~) (in|with)", "member_of", v.headed_by(words("choir band orchestra troupe"))),
    Frame("sit~ (on|at|in)", "desk", v.shaped(r"\S+ floor|(desk|room) \S+")),
    link("(buy~|order~|source~) (\\S+ ){1,3}?from", "buys_from", v.organisation),
    Frame("bank~ (with|at)", "bank", v.proper),
    Frame("wear~( a)? size", "size", v.amount),
    link("wear~", "wears", v.shaped("glasses|contacts|contact lenses|hearing aids")),
    link("(code~|program~|write~( code)?) in", "uses", v.proper),
    link("switch^ (from \\S+ )?to", "uses", v.proper),
    link("sell^", "owns", v.headed_by(nouns.POSSESSIONS), ends=True),
    link("has( got)?|own~|buy^|run~|open^", "owns", v.headed_by(nouns.POSSESSIONS)),
    link("buy^|(has|has got|get^)(?= an? )", "owns", v.proper),
    # It may be where they live, or a visit.
    Frame("is in", "location", v.proper, doubtful=True, before="[.,!]|now|$"),
)  # fmt: skip

# What follows a plain "don't" or "never" and makes it a standing avoidance.
AVOIDED = (link("eat|eats|drink|drinks|consume|consumes|touch(?= (alcohol|meat) )", "avoids", v.name),)
