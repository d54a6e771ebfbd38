"""The formats of known tokens, and the commands that take a password. Hooks import it."""

_ARGUMENT = r"""("[^"\n]{1,500}"|'[^'\n]{1,500}'|[^\s"'`;|\\-][^\s"'`;|\\]{0,500})"""
_SAME_COMMAND = r"(?:[^\n|;&]|\\\n){0,300}?"
_TOKEN_START = r"(?<![\w-])"


def _option(command: str, option: str) -> str:
    return rf"\b{command}\b{_SAME_COMMAND}\s{option}{_ARGUMENT}"


# (lower-case text without which it cannot match, pattern). Its group is the secret.
FORMATS = (
    (
        ("private key",),
        r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,9}-----"
        r"(?=[\s\\nr\"'+,#*>]{0,40}(?:[\w+/]{16}|[\w-]{4,12}: ))"
        r"(?s:.*?)(?:-----END .{0,50}?-----|\Z|(?=\n\n\S{1,30} )))",
    ),
    (("@",), r"://[^\s/:@]{0,200}:([^\s/]{1,500})@"),
    (("@tcp(",), r"\w:([^\s/:]{1,99})@tcp\("),
    (("@",), r"://(\w{20,200})@(?![\w.]{0,60}sentry)"),
    (
        ("authorization",),
        r"""(?i)authorization\\?["']?\]?\s{0,3}[:=,]\s{0,3}\\?["']?(?:[a-z-]{3,10} )?"""
        r"(?=[\w.~+/-]{0,40}[\d=]|(?<=basic ))([\w.~+/=-]{12,})",
    ),
    (("bearer ",), r"(?i)\bbearer (?=[a-z._-]{0,40}\d)([\w.~+/=-]{12,})"),
    (("cookie:",), r"""(?i)cookie: ?([\w-]{1,99}=[^\s"';]{8}[^"'\n]*)"""),
    (("eyj",), rf"{_TOKEN_START}(eyJ[\w-]{{8,}}+\.[\w-]{{8,}}+\.[\w-]*)"),
    (
        ("sk-", "key-"),
        rf"{_TOKEN_START}(sk-(?=[\w-]{{0,60}}\d)(?=[\w-]{{0,40}}\w{{12}})[\w-]{{20,}}|key-[0-9a-f]{{32}})",
    ),
    (("k_live_", "k_test_", "whsec_"), r"\b((?:[sr]k_(?:live|test)|whsec)_\w{16,})"),
    (("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"), r"\b((?:gh[pousr]|github_pat)_\w{20,})"),
    (
        ("glpat-", "glrt-", "xox", "xapp-", "pypi-", "gocspx-", "ya29.", "hvs.", "age-secret-key-", "pmak-"),
        r"\b((?:gl(?:pat|rt)-|xox[a-z]-|xapp-|pypi-Ag|GOCSPX-|ya29\.|hvs\.|AGE-SECRET-KEY-|PMAK-)[\w-]{12,})",
    ),
    (
        (
            "npm_",
            "hf_",
            "shpat_",
            "shpss_",
            "dop_v1_",
            "dapi",
            "sbp_",
            "rubygems_",
            "gsk_",
            "pplx-",
        ),
        r"\b((?:(?:npm|hf|shpat|shpss|dop_v1|sbp|rubygems|gsk)_|pplx-|dapi)[A-Za-z0-9]{30,})",
    ),
    (("-us",), r"\b([0-9a-f]{32}-us\d\d?)\b"),
    ((":aa",), r"(?<!\d)(\d{8,10}:AA[\w-]{30,})"),
    (("akia", "asia", "aiza"), r"\b(A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{30,})"),
    (("hooks.slack.com", "/webhooks/"), r"(?:hooks\.slack\.com/services|/api/webhooks(?=/\d{9}))/([\w/-]+)"),
    (("curl ", "http "), r"""\s(?:-[uUa]|--(?:proxy-)?user|--auth)[ =]?['"]?[\w.@/-]{1,99}:([^\s"'`;]+)"""),
    (("mysql", "mariadb"), _option(r"(?:mysql|mariadb)\w{0,9}", "-p")),
    (("sshpass",), rf"\bsshpass -p ?{_ARGUMENT}"),
    (
        ("login ", "mongo", "twine "),
        _option(r"(?:login|twine|mongo(?:sh|dump|restore|export|import)?)", "-p[ =]?"),
    ),
    (("-cli",), _option("(?:redis|valkey)-cli", "(?:-a|AUTH|auth) ")),
    (
        ("sqlcmd", "bcp ", "mosquitto_", "zip ", "ipmitool"),
        _option(r"(?:sqlcmd|bcp|mosquitto_.ub|(?:un)?zip|ipmitool)", "-P ?"),
    ),
    (("ldap", "security "), _option(r"(?:ldap[a-z]{3,8}|security add-\w{1,9}-password)", "-w ")),
    (("7z", "rar "), _option(r"(?:7za?|(?:un)?rar)", "-p")),
    (("openssl ",), _option("openssl", "(?:-k |-pass(?:in|out)? pass:)")),
    (("ssh-keygen",), _option("ssh-keygen", "-[NP] ")),
    (("htpasswd -",), rf"htpasswd -\w{{0,4}}b\w{{0,4}} (?:\S{{0,99}}[/.]\S{{1,99}} )?\S{{1,99}} {_ARGUMENT}"),
    (("rabbitmqctl",), rf"rabbitmqctl (?:add_user|change_password) \S{{1,99}} {_ARGUMENT}"),
    (("sqlplus", "smbclient"), r"(?:sqlplus \w{1,99}/|smbclient .{0,200}-U ?\w{1,99}%)([^\s@]{1,99})"),
    (("secret set", "secret put"), _option("secret (?:set|put)", "(?:-b|--body|--value)[ =]")),
    (
        ("-stdin", "chpasswd", "sudo -s", "--with-token", "secret "),
        rf"\b(?:echo|printf) (?:-n )?{_ARGUMENT} ?\|[^\n|]{{0,200}}"
        r"(?:-stdin|chpasswd|sudo -S|--with-token|secret (?:set|put|create))",
    ),
    (("identified ",), rf"(?i)\bidentified (?:with \w{{1,40}} )?by (?=['\"]|\w{{0,40}}\d){_ARGUMENT}"),
    (("auth",), r"""(?i)auth ?[=(:] ?\(?["'][^"'\n]{1,99}["'], ?["']([^"'\n]{1,200})["']"""),
    (("login(",), r"""\.login\(["'][^"'\n]{1,99}["'], ?["']([^"'\n]{1,200})["']"""),
    (("login ",), r"\blogin ([0-9a-f]{32,64})\b"),
    ((" -u ",), rf"(?<!mysql) -u \S{{1,99}} -p (?=['\"]?[A-Za-z][^\s/=]{{0,40}}[\d!@#]){_ARGUMENT}"),
    (("put-parameter", "secretsmanager"), _option("(?:ssm|secretsmanager)", "--(?:value|secret-string) ")),
    (("securestring",), rf"(?i)ConvertTo-SecureString (?:-String )?{_ARGUMENT}"),
    (
        ("密码", "密钥", "令牌", "口令", "秘钥"),
        r"(?:密码|密钥|令牌|口令|秘钥)(?:[^\x00-\x7f]{0,4}[是为成:：=]|[ ]) ?([!-~]{6,})",
    ),
)
