"""The words that follow "the password is" when people talk about a password without giving it."""

from core.secrets.secret import words

FUNCTION_WORDS = words("""
    a an the my your his her its our their this that these those it i you he she we they me him us them one ones some
    any no not none nothing something anything everything all both each every either neither what which who whom whose
    whatever when where why how there here in on at by for from to of with without within into onto under over above
    below behind beside between inside outside near next via per as like than about after before until since during
    through up down out off and or but nor so if because though while unless is are was were be been being am has
    have had do does did can cannot could will would shall should may might must too very quite rather pretty really
    just only also still now then already always never often again yet no longer more less most least much many way
    well even ever once twice soon later today tomorrow yesterday somewhere elsewhere nowhere mine yours ours theirs
    hers such same other another else enough please thanks yes ok okay don't isn't wasn't won't can't it's that's
    der die das dem den ein eine einem einer im am auf bei zu nicht sehr noch schon mein dein nur mit und
    le la les un une dans sur sous pas trop très du de des el los las en muy demasiado mi del na no em muito não
    il nel troppo non molto het een niet te op в на у не слишком очень
""")

DESCRIPTIONS = words("""
    weak weaker strong stronger secure insecure safe safer unsafe long longer short shorter simple easy hard complex
    good better best bad worse poor fine great terrible awful horrible stupid silly dumb lame crazy tricky tough rubbish
    wrong right correct incorrect valid invalid true false empty blank null nil undefined unknown known unset set reset
    old new fresh stale current previous last first default different identical similar unique common random obvious
    secret private public personal confidential sensitive case-sensitive case-insensitive optional mandatory necessary
    unnecessary important crucial critical essential vital key sufficient adequate robust present absent active inactive
    temporary permanent due overdue ready gone lost forgotten stolen broken hidden shown given taken chosen written kept
    sent put left held told found made built read run cut clear plain plaintext cleartext text numeric alphanumeric
    lowercase uppercase hash digest salt match mismatch error failure success problem issue mess joke pain nightmare
    dead live toast history tbd todo n/a na unavailable authentication auth header scheme field input form prompt policy
    digits characters chars letters words numbers symbols property knowledge information business
    confidentiel confidencial vertraulich
    generator box dialog page screen link button hint protection recovery storage file below provided
    manager length strength rules requirements expiry expires fails works change update enter type use see ask check
    try verify ensure confirm create make add implement store get click choose contact minimum maximum min max
    str string int integer number bool boolean bytes char varchar object optional secretstr any function await async
    used daily weekly monthly yearly ugly lovely likely friendly lambda
    self value data args kwargs ditto somewhat standard normal usual manual automatic dynamic static
    falsch richtig abgelaufen sicher unsicher schwach geheim leer ungültig erforderlich weg neu alt vergessen geändert
    incorrecte faible expiré invalide obligatoire requis oublié sécurisé vide faux incorrecta incorrecto correcta débil
    segura obligatoria inválida incorreta fraca forte errada obrigatória errata sbagliata scaduta debole verlopen
    onjuist fout zwak неверный неправильный слабый надёжный надежный истёк изменён забыт сложный простой
""")

# What has letters and digits, and yet names a technique or a product.
TECHNICAL = (
    r"(?:(?:sha|md|aes|rsa|hs|rs|es|utf|base|argon|pbkdf|oauth|wpa|fido|tls|ssl|x|ed|ipv|int|uint|hmac-sha|iso|rfc|ec"
    r"|auth|win|windows|office|python|log|k|s|v)[-_]?\d[\d.]*(?:id|i|d|s|j)?|1password|2fa|\d+(?:st|nd|rd|th)"
    r"|[\d.,/-]+\+?-?(?:[kmg]b|[mn]?s|[hmdkx]|[ap]m|%|(?:bit|byte|char|character|digit|letter|word|sec|second|min|minute"
    r"|hr|hour|day|week|month|year|factor|step|time)s?))(?:[-_/][a-z]+\d*)*"
    r"|\d{4}-\d\d-\d\d\S*|\d\d?[./:-]\d\d?(?:[./:-]\d{1,4})?|v?\d+(?:\.\d+)+"
)
