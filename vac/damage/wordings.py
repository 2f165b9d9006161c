"""The words and marks of damage, as patterns. `rules` says where each is looked for.

A pattern for a line is matched at the line's start. If its mark stands further on, that is its one
group. In a rule's pattern, letter case does not matter unless it says so.
"""

# Names that say that what looks like damage is the file's content. They are matched against the
# words of a path. "error_analysis.md" only says what the file is about, and a web application's
# folder of templates has ordinary files.
_NOT_ABOUT = r"(?!s?(?: \w+)* (?:analysis|report|review|summary|notes|rates?|stats|metrics) \w+$)"
_TEMPLATE = r"(?<=[a-z] )template|template(?!s? /)|skeleton"
TEST_DATA = r"fixture|testdata|snap$"
MAY_TALK = rf"template|letter|(?:prompt|transcript|e?mail){_NOT_ABOUT}"
MAY_FAIL = (
    rf"{TEST_DATA}|log$|crash|mock|locale|i 18 n|not found|(?<![a-z] )[45](?:\d\d| xx)(?= \w+$)"
    rf"|(?:err|stderr|error|exception|traceback|stack ?trace|failure){_NOT_ABOUT}(?!.* [ct]sv$)"
)
MAY_HAVE_FILLERS = rf"{_TEMPLATE}|lorem|placeholder|(?:example|sample|pyi)$"
MAY_HAVE_GAPS = rf"{_TEMPLATE}|starter|exercise|scaffold|boilerplate|snippet|stub|listing"
MAY_EDIT = rf"{TEST_DATA}|prompt{_NOT_ABOUT}|(?:diff|patch|rej|orig|eml|mbox|log)$"
MAY_REASON = rf"{MAY_EDIT}|{_TEMPLATE}|transcript|tokenizer|vocab|modelfile|(?:jinja|j 2|tmpl|xml)$"
MAY_MASK = rf"{_TEMPLATE}|(?:example|sample)(?!.* /)|dist$|redacted|sanitized|anonymized"
FIRST_HALF = r"header|partial|include|(?:head|top|(?<!quick )start|begin|open|before|prefix) html?$"
TO_DO_LIST = r"to ?do|task|backlog"
HAS_COMMENTS = r"requirement|constraint|robot|c ?make ?list"

# The cues of the rules that have many.
DIFF_CUES = "@@,diff --git,*** ,\n+"
NOTICE_CUES = "truncated,omitted,showing ,more line,more char,more row,clipped,截断"
LAST_NOTICE_CUES = (
    f"{NOTICE_CUES},cut off,capped,shown,lines (,of file,next message,limit reached"
    ",rows x,-more-,gekürzt,tronqu,обрезан"
)
REASONING_CUES = "think,thought,reasoning>,_call,`tool_,<|,｜,_turn>,<parameter=,思考"
ERROR_CUES = (
    "err,exception,traceback,panic,{,<title,curl:,found,such file,denied,gateway,forbidden"
    ",unauth,unavailable,request"
)
REST_CUES = (
    "unchanged,the same,omitted,as before,rest of,remaining ,[previous,[exist,[original"
    ",existing conte,. existing,<!--,[...,# ..,不变,其余,省略,同上"
)
_COMMENT_CUES = "# ..,#..,/ ..,/..,* ..,- ..,# …,#…,/ …,/…,rest,remain,other,brevity,省略,其"
GAP_CUES = f"{_COMMENT_CUES},here,more,all ,etc,类推"
ASIDE_CUES = (
    f"{_COMMENT_CUES},{REST_CUES},exist,previous,same,before,change,keep,untouched,原,同,一样"
)
SECRET_CUES = "key,token,secret,pass,bearer,xxxx,masked,hidden"

# The model talks, in the first paragraph of a document.
_IS, _WILL = r"(?:['’]s| is| are)", r"(?:['’]ll| will|['’]m going to| am going to)"
_DOCUMENT = (
    r"(?:[\w'’`.-]+,? ){0,6}(?:report|data|manual|document|documentation|draft|file|version|readme"
    r"|markdown|resume|script|code|content|article|post|paper|summary|analysis)s?\b"
    r"(?! (?:layout|structure|tree|format|history|list|model|flow))"
)
_THOROUGH = r"(?:an? |the )?(?:comprehensive|detailed|in-depth|thorough)\b"
_LOOK = r"(?:search|research|gather|look (?:up|for|into)|browse|fetch|retrieve|investigate)"
_MAKE = r"(?:help|assist|provide|produce|generate|complete|fulfill?|access|browse|create|write)"
_HANDS_OVER = (
    rf"here{_IS} (?:(?:the|your) {_DOCUMENT}|{_THOROUGH}|an? (?:\w+ )?(?:document|draft)\b"
    rf"|some (?:suggestions|ideas) )|below{_IS} (?:your |the {_DOCUMENT}.{{0,120}}:\Z)"
    rf"|(?:here|below){_IS} .{{0,80}}(?:you (?:asked|requested)|as requested)"
    rf"|i(?:['’]ve| have) (?:now |successfully )?(?:generated|gathered|compiled|prepared|created"
    rf"|written|saved) (?:(?:an?|the|your) {_DOCUMENT}|.{{0,200}}\bhere{_IS})"
)
_MATERIAL = r"(?:\w+ ){0,3}(?:attach|file|document|data|content|text|information|input|report)"
_DECLINES = (
    r"i(?:['’]m| am) (?:sorry|afraid),? (?:but )?(?:i|for the)\b|sorry, (?:but )?i\b|i apologi[sz]e"
    rf"|my apologies|i(?: cannot| can['’]t|(?:['’]m| am) (?:unable|not able) to) (?:\w+ )?{_MAKE}"
    r"|i (?:was(?: unable|n['’]t able| not able) to|could(?: not|n['’]t))"
    rf" (?:access|browse|complete|generate|retrieve|find {_MATERIAL})"
    r"|as an? (?:ai(?:,| model| assistant)|(?:ai |large )?language model)"
    r"|i (?:currently )?(?:do not|don['’]t) (?:have (?:access to|the ability)"
    rf"|see any {_MATERIAL})|i need .{{0,200}}(?:please|could you) (?:provide|share)"
    r"|please (?:provide|share) .{0,200} so (?:that )?i can\b"
)
_PLANS = (
    rf"(?:let me|i{_WILL}|i(?:['’]ll| will)? need to) (?:(?:now|first) )?(?:{_LOOK}"
    rf"|(?:start|begin) by (?:{_LOOK}|read|look|check|examin|explor|analy))"
    r"|let me (?:now |first )?(?:check|find|read|analy[sz]e|use|try|(?:take a )?look)\b"
    r"|i['’]ll (?:trace|examine)\b|the user (?:wants|is asking|(?:has )?asked) me\b"
    r"|i (?:now )?have (?:enough|all the|sufficient) (?:\w+ )?information"
    rf"|(?:let me|i{_WILL}) (?:now )?(?:help you|(?:provide|create|write|develop|conduct|prepare"
    rf"|compile|generate)(?: you with)? (?:{_THOROUGH}|(?:an?|the|your) {_DOCUMENT}))"
)
# Those three count at the start of any sentence, and behind a clause such as "To answer this, ".
_SENTENCE = (
    r"[*_]*(?:[^.!?:\n]*[.!?:\n] *(?! ))*?"
    r"(?:(?:to|based on|as the|after|due to)\b.{0,400}?, )?"
    r"(?:(?:now|first|next|unfortunately|however),? )?"
)
_OPENS = (
    r"(?:sure(?: thing)?|certainly|of course|absolutely|okay|alright|understood|great|perfect)"
    r"[!,.] +(?:here|below|i\b|let|now)|(?:sure|certainly|of course)!\Z"
    r"|thank you for providing the\b|(?:revised|final) (?:draft|answer):\Z"
    r"|(?:due to|given) .{0,200}\b(?:constraints|capabilities|limitations) of (?:my|(?:this|our)"
    r" (?:\w+ )?interaction)|.{0,120}\b(?:report|answer|document) .{0,60}provided above"
    r"|.{0,400}\b(?:noted|mentioned) in your (?:query|question|prompt)"
    r"|(?:the|your) (?:\w+ ){0,2}(?:report|document) has been (?:\w+ ){0,3}(?:saved|written) to\b"
    rf"|to (?:\w+ ){{1,3}}your\b.{{0,300}}?, i{_WILL} "
    rf"|(?:to|after)\b.{{0,300}}?, i{_WILL} analy[sz]e"
    r"|after .{0,200}?, i have (?:generated|prepared|compiled)\b"
    r"|(?:based on|as the)\b.{0,200}?, here (?:is|are)\b.{0,300}:\Z"
    r"|(?:好的|当然)[，！。].{0,30}(?:(?:以下|下面|这)是|我)|为了[^。]{0,100}，我(?:将|需要)"
    r"|(?:很|非常)?(?:抱歉|对不起)[，,].{0,12}我|以下是.{0,60}(?:报告|文档)：\Z"
)
_IN_CHINESE = (
    r"(?![\0-\x7f]*\Z)(?s:.*?)(?=[以下我作让请])(?:(?:以下|下面)是(?:为|根据)?[您你]"
    r"|我(?:无法|不能)(?:为|提供|完成|生成|访问)|作为.{0,4}(?:AI|人工智能)(?:助手|语言模型|，我)"
    r"|(?:[让请]我|我[将来会])(?:来|先)?(?:为|帮)[您你]"
    r"|(?:让我(?!们)|我先?需要|我[将会来]先)[^。，]{0,16}(?:搜|查|检索|获取|收集|了解|调研|分析)"
    r"(?![了到]))"
)
_AGENTS_STEP = (
    r"[*_]*(?:thought(?: \d+)?[*_]*:|思考："
    r"|action[*_]*:[*_ ]*(?:\w+_\w+|\w+[\[(]|.* \{|.*\naction input))"
    r"|i now (?:can give|know the final)|my best complete final answer|agent stopped due to"
    r"|<(?:tool_call|tool_use|function_calls?|function=|invoke )|functions\.\w+\(|\w+\(\w+=.*\)\Z"
    r'|[\[{\s]+"(?:name|tool|action|function)":[^\0]{0,200}'
    r'"(?:arguments|parameters|args|\w*input)"'
)
REPLY = (
    rf'(?i)(?![>"“])(?:{_OPENS}|{_AGENTS_STEP}|{_IN_CHINESE}'
    rf"|{_SENTENCE}(?:{_HANDS_OVER}|{_DECLINES}|{_PLANS}))"
)
# Further down, it takes two paragraphs that each announce a search.
_ANNOUNCES = (
    rf"(?:\blet me (?:\w+ ){{0,3}}(?:{_LOOK}|explor|find|get|check)"
    r"|\b(?:let['’]s|i(?:['’]ll)? need) (?:\w+ ){1,4}information\b"
    r"|让我[^们。，]{0,12}(?:搜|查|检索)|我需要[^。，]{0,8}(?:了解|获取|搜|查))"
)
NARRATION = (
    rf"(?![>|*-]).{{0,300}}?({_ANNOUNCES}).{{0,300}}\n\n(?:.*\n){{0,12}}?.{{0,300}}?{_ANNOUNCES}"
    r"|begin! this is very important to you"  # CrewAI's own prompt
)
PROVIDERS_ERROR = (
    r"(?i)\A(?:(?:api error|invalid api key|error(?: code)?\W+[45]\d\d|execution error"
    r"|request timed out)\b(?! (?-i:[a-z]))|an error occurred:"
    r"|(?:(?:\w+\.)*(?:api|ratelimit|overloaded)|(?:openai|anthropic|litellm)\.)[\w.]*error:"
    r"|(?:your )?credit balance is too low|you exceeded your current quota|prompt is too long"
    r"|(?:\w+ ){0,2}(?:rate|usage) limit (?:reached|exceeded)\b(?! [a-z]+ (?!limit|gpt)|: \d+ )"
    r"|you['’]ve hit your (?:\w+ )?limit|this model.s maximum context length"
    r'|\{\s*"(?:type":\s*")?error")'
)
# These are no paragraph of their own: a title in bold or in capitals, a dateline, the file's name.
DATELINE = (
    r"(?i)(?!.*error|\W*(?:thought|action|here|i)\b)(?:\*\*[^*:.!：。]{1,80}\*\*|\S+\.md\W*"
    r"|(?-i:[A-Z]\w*(?: (?:[A-Z\d]\w*|of|and|for|the)){0,9})|\*\*[\w ]{1,20}:\*\* [^.!:]{1,60}"
    r"|[*_]*(?:generated|date|author|prepared|created|updated)\b[\w *]{0,12}:.*)\Z"
)
_WRITE = r"(?:add|insert|include|implement|define|write|list|fill in|put|paste)"
_THE_REST = r"(?:all )?(?:the )?(?:(?:\d+ )?(?:other|remaining)|rest|\d+ more)\b"
_FOR_THE_REST = (
    rf"(?:todo: (?=.*\d))?{_WRITE} (?:all )?(?:the )?(?:remaining|rest|other \d+|\d+ more)\b"
    rf"|(?:repeat|continue(?=.*\d)|similarly) (?:\w+ ){{0,3}}for (?:{_THE_REST}|all\b)"
    r"|(?:rest of|remaining) (?:\w+ ){1,5}(?:here|omitted|continues|follows)\b"
    r"|(?:\w+ ){0,3}omitted for brevity|etc\b(?=\W*$)|\w*(?:此处省略|以此类推)|其[余他][\w ]*"
    r"(?:省略|类似|同理|同上)"
)
SLOT = (
    r"\[(?=[^\[\]\n]{2,160}\](?![(\[\]]))(?<![\[\]a-z]\[)(?:(?:your|insert|fill in|link to"
    r"|name of(?! copyright)|nome d[oa]|(?:enter|add) your)[ _][^\[\]\n]{1,60}"
    r"|(?:add|enter|put|write) [^\[\]\n]{1,60} here|[\w ]{1,30} to be (?:inserted|added|filled in)"
    r"|(?-i:[A-Z])(?:[\w'’]*[ _]){1,3}(?:name|date|address|title|phone number)"
    r"|(?-i:Name|Date|NAME|DATE|Author|Company|Industry|Target [A-Z]\w+)"
    r"|(?:company|author|client|project) name"
    r"|(?:[您你]的|[请待]?(?:插入|填写|填入|在此))\w{0,12}|\w{0,4}(?:姓名|名称|日期)"
    rf"|(?<![^\n*_]\[)(?:\.\.\. ?)?(?:{_FOR_THE_REST})[^\]]*)\]"
)
ANGLED_SLOT = r".*?(?<!\w)((?-i:<(?:[A-Z]\w+ ){1,2}Name>))"

# The same talk above a file of any kind, and the fence that comes with it.
CHAT = (
    rf"\s*((?:sure|certainly|of course|okay|absolutely)[!,.] (?:here|below|i['’])"
    rf"|(?:here|below){_IS} (?:the|your) (?:updated|complete|full|revised|corrected|fixed|code)\b"
    r"|(?:好的|当然)[，！。].{0,30}(?:以下|下面|这)是).{0,200}[:.!：。] *\n"
)
_SENTENCES = r"\s*(?:(?-i:[A-Z]|[^\0-\x7f]).*[:.!：。！] *\n+){0,3}"
WRAPPED_CODE = rf"{_SENTENCES}(```+|~~~(?!~))[\w+#-]*.*\n"
STRAY_FENCE = r"```[\w+#-]*$"
_AS_A_DOCUMENT = r"(?=\s*(?:#{1,6} .*\n(?:\n|[-*] )|\*\*|---\n\w+:))"
WRAPPED_PROSE = rf"\s*(?:\S+\.\w+\s+)?(```+|~~~)(?:(?:markdown|md) *\n|(?:text)?\n{_AS_A_DOCUMENT})"
WRAPPED_TEXT = r"\s*(```+)[\w+#-]*\n(?:(?!```+\w|```$).*\n){0,5000}```+\s*\Z"
# Titles or a few sentences, and then a fence that may be all of the document.
FENCED_DOCUMENT = (
    r"(?i)\s*(?:(?:#.*\n+){1,3}(?:(?:[^#`\n].*\n+){1,2}(?=```+ ?m))?|(?:[^#`\n].*\n+){0,4})"
    r"(```+ ?(?:json *\n(?s:.*?(?:\n```|\Z))|(?:markdown|md) *\n(?s:.*\n```|.*)))((?s:.*?\n#))?"
)

_TAG = r"contents?|param(?:eter)?s?|invoke|arg(?:ument)?s?|file|function|tool|write|edit|patch"
_TOKEN = r"<[|｜](?!endoftext)[a-z][\w▁]{2,40}[|｜]?>|<(?:start|end)_of_turn>"
TOOL_TAG = (
    rf"(?<![\w:-] )(</(?:[^<>\s]*[_:|｜])?(?:{_TAG}|new_str(?:ing)?|\w*artifact)(?:_\w+)?>"
    rf"|{_TOKEN}|\[/TOOL_\w+\]|(?<! )</s>)(?:\s*(?:<\w[^<>]*>[^<>\n]*)?</[^<>\s]+>|\]\]>)*\s*\Z"
)
_THINK = r"(?-i:think(?:ing)?|thoughts?|reasoning|思考)"
REASONING = (
    rf"[ \t]*(<(?:{_THINK}|tool_call|function_calls)>(?! [a-z])|\[(?:THINK|TOOL_CALLS)\]"
    rf"|<parameter=\w+>|^```(?:{_THINK}|tool_c\w+)$)|.*?((?<![\w,] )</(?-i:think|思考)>|\[/THINK\]"
    rf"|(?<![ \t(])(?:{_TOKEN})(?![ .,:;)]))"
    r"|(?<!format:\n\n)\**(?:thought|思考)(?: \d+)?[*:：]+.*\n+(?:.+\n+){0,3}?\**(?:action input"
    r"|final answer|行动输入"
    r"|观察|observation|action(?: \d+)?[*: ]+(?:\w+[\[(]|\w+_\w+$))"
)
CONFLICT = r"^<{7}(?: .*)?$"
_HUNK, _PATCH = (
    r"@@ -\d+(?:,\d+)? \+\d+(?:,\d+)? @@",
    r"\*\*\* (?:(?:Begin|End) Patch|\w+ File: .+)",
)
EDIT_MARKER = (
    r"(?-i:[ \t]*([<-]{5,9} ?(?:SEARCH|ORIGINAL)>?|[>+]{5,9} ?(?:REPLACE|UPDATED))"
    rf"|[>|]{{7}} (?:\S+(?: \(.*\))?|Stashed changes)|:(?:start|end)_line: ?\d+|{_PATCH})[ \t]*$"
)
DIFF = rf"\s*(diff --git |--- .+\n\+\+\+ .+\n@@|{_HUNK}|@@.*\n[-+ ]|(?:\+\w.*\n){{2}}|{_PATCH})"

# A tool's notice that it showed only a part.
_DOTS, _COUNT = r"(?:\.\.\.|…)", r"[+~]?\d[\d,.]{0,12}k? ?"
_UNITS = r"(?:lines?|rows?|char(?:acter)?s?|bytes?|tokens?|words?|[km]i?b)"
_AMOUNT = rf"{_COUNT}(?:more |additional )?{_UNITS}"
_SUBJECT = r"(?:output|contents?|response|file|text|results?|message|document|observation|diff)"
_CUT = (
    rf"(?:{_SUBJECT} (?:\w+ )?|{_AMOUNT} )?(?:truncated|clipped|capped|cut off)"
    rf"(?:\W*$|><|.{{0,80}}(?:\b{_UNITS}|length|limit|brevity|display|\buse\b))"
    rf"|(?:{_AMOUNT}|lines \d+-\d+) (?:omitted|elided|not shown|in file)"
    rf"|\+?{_COUNT}more {_UNITS}\W*$"
    rf"|\+{_AMOUNT}|file has more lines|end of file\W+total|continued in the next (?:message|resp)"
    r"|(?:output|token) limit reached|\w{0,6}，?[已被]{1,2}截断|\w+ (?:gekürzt|tronquée?"
    r"|обрезан)\W*$"
)
_SHOWING = rf"showing (?:lines \d+ ?- ?\d+ of|(?:the )?(?:first|last) {_AMOUNT} of)"
_SET_OFF = rf"(?:[\[(<（【]|{_DOTS}|---)[ .…\[(（]{{0,9}}"
NOTICE = (
    rf"[ \t]*((?:#|//|/\*|<!--)? ?{_SET_OFF}(?!.*\][(:]|\w*[\])],)(?:{_CUT}|{_SHOWING})"
    r"|warning: truncated output)"
    rf"|.*?(?<![\"'`])(?<!with )({_DOTS} ?[\[(<（](?:{_CUT}|(?:{_SUBJECT} )?truncated)"
    rf"|{_DOTS} ?{_AMOUNT} (?:truncated|omitted) ?{_DOTS}|(?:\[{_SUBJECT} |(?<= )\[)truncated\]$)"
)
LAST_NOTICE = (
    rf"^(?:(?:<!--|{_SET_OFF}) ?(?!.*\][(:])(?:{_CUT}).*|{_SUBJECT} truncated\W*|\W*{_SHOWING}.*"
    r"|\[\d+ rows x \d+ columns\]|--more--.*)\s*\Z"
)
CONTROL = r".*\0|.*?(\x1b(?:\[[0-?]*[ -/]*[@-~]|\][0-9]+;))"
# One line in which a backslash and an n stand for each line end. LaTeX and paths have others.
_BREAK = r"(?<![ (:])(?:\\r)?\\n(?!(?:u|eq?|abla|ot(?:in)?|ewline|oindent)\b)"
ESCAPED_PROSE = (
    r"\A(?!.*\n.|[\[{]|(?!.{500})(?:.*[`\\]:|.*\b[a-z]:\\|.*\w\\\w+\.[a-z]{2,4}$))"
    rf"(?:\"# .*\\n|(?:# |.*?{_BREAK}).*?({_BREAK}))"
)
ESCAPED_CODE = (
    r"(?!.*\n.|(?:printf|echo|tr|sed) )(?:b?[\"'](?=.*\\n.*[\"']$)"
    r"|(?:#|//(?=.{0,200}\S\\n.{0,200}\S\\n)|/\*(?=(?:(?!\*/).){0,200}\\n)).*?\\n.*?\\n|.*?(\\n)(?=.*\\n))"
)
ESCAPED_TABLE = r"\A(?!.*\n.).*?(\\n)"

# A line that stands alone, as a comment or an aside does. `phrases` says what it means.
_COMMENT = r"(?:#|//|/\*|\{ ?/\*|<!--|--)"
ASIDE = (
    rf"[^\S\n]*((?:{_COMMENT}|[*%;_]|<[#%]|@\*|\"\"\"|'''|\{{[#*{{%]|pass +#|rem |[!'] "
    r"|(?:[-+>|] |<p>)?(?:[\[(（【…]|\.\.\.(?!  )|\.\.\.  #|。。)"
    r"|(?:<p>)?(?:<?rest |remain|the re[sm]|(?:all )?other |previous |existing |everything else"
    r"|其[余餘他它]|以下|此处)).{0,200})$"
)
# A comment for code that was never written opens with an ellipsis, or ends a block in these words.
_ENDS_ITS_BLOCK = r"(?=.*(?:\n\s*(?:[\])}]|</|pass$|\.\.\.$)|\n\n|\n?\Z))"
# People open a comment so too, but then it goes on with a sentence, or ends as one.
ELLIPSIS = (
    rf"{_COMMENT} ?\(?{_DOTS} ?\(?(?!(?:and (?!so on|\d)|but|or|else|then|so|which|unless|except"
    r"|otherwise|as|at|to|with|if|when|args|add .* as needed)\b|.*\w\.$|[\w.]+[,)]$)\w"
)
UNWRITTEN = (
    rf"[ \t]*(?:[^\s/#][^\n/#]{{0,200}}, +(?=.*\d))?({ELLIPSIS}|{_COMMENT} ?\(?(?:{_DOTS} ?)?"
    rf"(?:{_FOR_THE_REST}|(?:\w+ ){{0,2}}(?:implementation|logic) (?:goes|would go) here)"
    rf"{_ENDS_ITS_BLOCK})"
    rf"|(?<=[{{:]\n)[ \t]*({_COMMENT} ?(?:{_WRITE} (?:\w+ ){{0,4}}|your )(?:code|logic)"
    rf" (?:goes )?here){_ENDS_ITS_BLOCK}"
)
POINTS_BACK = r"(?i)exist|unchanged|same|previous|rest of|remain|不变"

# The mask that a model was shown in place of a value, behind the value's name.
_SAYS_SO = r"(?:redact|masked|censored|scrubbed|hidden|filtered|truncated|已脱敏|已隐藏)"
MASK = (
    r"(?i)(?<!\w)(?P<name>\w{1,60})[\"' ]{0,40}[:=,;\t>][\"' ]{0,40}(?:bearer )?[\w-]{0,20}?"
    rf"(?:(?P<sure>\*{{3,}}(?![*\w ])|[•●█]{{3,}}|[\[<«][\w:.* -]{{0,30}}?{_SAYS_SO}"
    r"|\**(?-i:REDACTED|MASKED))|\*{3,}|(?<=[\w-])(?:\.\.\.|…)|x{4,}"
    r"|<?your[-_ ][\w -]{0,30}(?:key|token|password|secret))"
)
SECRET = r"(?i)key|token|secret|pass|pwd|auth|credential|密"
VALUE = r"""(?<![${%])\b(?!REDACTED|MASKED|Bearer|your|xxx)\w[^\s"',;*<]{2,}"""
KEY = r"\b(?=[\w-]*\d)(?=[\w-]*[A-Za-z])[\w+/=.~-]{8,}"
# An old line behind a reading tool's number. "1. " and "1 " make a list, and "2020: " is a year.
NUMBERED = rb"\s*(?:File: .*\n *)?L?\d"
LINE_NUMBER = (
    r"(?m)^(?= *L?\d+(?: *[|\t→│]|(?<!\d{4}):)| +\d+ ) *(L?\d+(?: *[|\t→│:]| "
    r"(?! *[|│]))[ \t]*(.*\S))"
)
CELL = r'"[^"]*"|[^,;\t|"]'
FIRST_WORD = rb'(?m)^[",;]*([^\d\s",;|]+)'
# A header that comes again. Figures below it tell it from a row, or the usual name of a column.
_CELLS = r"(?:(?:19|20)\d\d(?=[,;\t|\n])|(?<=[a-z_])\d\d?\b|[^\d\n]){1,2000}?"
SECOND_HEADER = (
    r"(?im)(?:.*\n){0,3}?(?=.*\n.*\d|.*\b(?:name|id|title|item|type|status|url|city|country)\b)"
    rf"(?=.*[,;\t|])({_CELLS})\n(?:.+\n){{1,100000}}?(\1)$"
)
ROW_OF_DOTS = rf"{_DOTS}(?:[,;\t|] ?{_DOTS}?)*$"
HAS_A_FIGURE = r"(?:^|,)[^\w,]*(?!(?:19|20)\d\d(?:,|$))\d[^a-zA-Z,]*(?:,|$)"
# The code pages in which UTF-8 gets misread: those of Windows and its console, and of old Macs.
MISREAD = "latin-1", "cp1252", "cp1251", "cp1250", "cp437", "cp850", "mac-roman", "gbk", "cp932"
BEYOND = r"[^\0-\x7f]", r"[^\0-\xff]"
TYPED_PDF = rb"%PDF-[\0-\x7f]*\Z"  # A model can write one that is all ASCII.
CUT_CHARACTER = (
    r"[^\0-\x7f\udc80-\udcff][^\udc80-\udcff]*([\udcc2-\udcf4][\udc80-\udcbf]{0,2})\s*\Z|\ufffd\Z"
)
# Lines that honest files repeat: headings, comments such as a licence, and the borders of tables.
COMMONPLACE = r"#(?![a-z])|//|/?\*[* ]|\W*$|[^(]{1,30}:$"
# A YAML document, or a page's entry under a dated heading, may differ little from the last.
NEXT_ENTRY = rb"\s*(?:---\n\w(?![^\0]{0,2000}\n---\n+#)|#{2,6} .*\d|# \d{4}-\d\d)"

# A file that holds only the error which came in place of its content.
_PHRASE = (
    r"(?:bad (?:gateway|request|credentials)|gateway time-?out|(?:internal )?server error|forbidden"
    r"|service (?:temporarily )?unavailable|too many requests|(?:page |file )?not found"
    r"|unauthori[sz]ed|access denied|rate limit (?:exceeded|reached)|invalid api key"
    r"|not authenticated)"
)
_STATUS = r"(?:(?:http(?:/[\d.]+)?|error|status|code)\W+){0,3}[45]\d\d"
# A stack trace has no remark under it, after an empty line.
_NO_REMARK = (
    r"(?![^\0]*?(?:\n\n(?![\s`]|\Z|traceback |during handling|the above|caused by|goroutine "
    r"|node\.js"
    r"|exit status|[\w.]*(?:error|exception)\b)|\n```\n+\S))"
)
# A service's reply has no key but those of its envelope. A number under "error" is a measurement.
_ENVELOPE = (
    r"(?:__)?(?:err(?:ors?|msg|code)?|error_?(?:message|code|type|description)|exception|message"
    r"|msg|details?|reason|code|status(?:_?code)?|documentation_url|(?:request_?)?id|jsonrpc"
    r"|object|param|path|timestamp|title|type|success|domain|locations|line|column"
    r'|ok(?=":\s*false))'
)
_ERROR_OBJECT = (
    rf'(?s:[\[\s]*\{{(?!.{{4000}}|.*"(?!{_ENVELOPE}")[^"]+":(?!\s*null))'
    r'(?:(?=.*"(?:message|msg|detail)":).*(?:status|code|type)":\s*"?'
    r"(?:[45]\d\d\b|\w*(?:error|exception))"
    r'|.*(?:"(?:err(?:or|msg)|error_?message|exception)":\s*(?:"\w|[{t])|"errors":\s*\[\s*\{'
    rf'|":\s*"{_PHRASE})))'
)
ERROR = (
    r"\s*(?:(?:(?:```\w*|\$ .*|.{0,80}(?:error|exception|failed).{0,200}:|\S+ \w*warning: .*"
    r"(?:\n  .*)?"
    r"|[-\d:,. \[]{0,32}(?-i:DEBUG|INFO|WARNING)\b.*)\n){0,9}"
    r"(?:traceback \(most recent call last\):|thread '.+' panicked at |panic: .*\n\n?goroutine"
    rf"|(?:\S+:\d+\n(?:.*\n){{1,4}})?.{{0,200}}(?:error|exception)\b.*\n\s+at .*[:(]){_NO_REMARK}"
    rf"|(?:{_STATUS}\W+(?:{_PHRASE}|\{{)|error: (?![-\d.]+\W*$)|curl: \(\d+\)|error in .* : "
    r"|[\w./-]+: .*: (?:command not found|no such file|permission denied)|bad gateway$"
    r"|internal server error$|(?-i:(?:\w+\.)*[A-Z]\w+(?:Error|Exception)): )"
    r".*(?:\s*(?:nginx|execution halted|(?:server|date|content-\w+):).*){0,9}\s*\Z"
    rf"|{_ERROR_OBJECT}|(?:<\?xml.*?>\s*)?<error>\s*<code>"
    rf"|<[^\0]{{0,400}}?(?:title|h1)>(?:\S+ [|-] )?(?:{_STATUS}\W+{_PHRASE}|{_PHRASE}|just a moment"
    r"|attention required[^<]*)\W*(?:[|-] [^<]{0,40})?</(?![^\0]{20000}))"
)

# The words that hold a place until the content is written.
_MARK = r"(?:todo|to[ -]do|tbd|tbc|tba|fixme|wip|xxx+)"
_PART = (
    r"(?:(?:the|this|your) )?(?:\w+ )?(?:content|text|section|report|summary|details?|data"
    r"|results?|analysis|description|code|implementation|body|findings|title)s?"
)
_DONE = r"(?:added|written|determined|decided|done|completed|filled(?: in)?|provided|updated)"
_LATER = r"(?: (?:here|later|soon|(?:once|when|after)(?: \w+){1,6}))?"
_ONE_FILLER = (
    rf"(?:{_PART} )?(?:{_MARK}(?: \([^\d)]*\))?|(?:to|will) be {_DONE}|coming(?: soon)?|to follow"
    rf"|work in progress|under construction|not (?:yet )?(?:written|implemented)"
    rf"|placeholder){_LATER}"
    rf"|{_PART} (?:goes here|here|pending)|fill (?:this )?in{_LATER}|lorem ipsum.*|object object"
    rf"|(?<=[\[<(])(?:{_WRITE}|enter|your)\b[^\])>]*(?=[\])>](?!\())|(?<=\{{\{{ )[\w.]+"
    r"|\w{0,6}(?:待(?:补充|補充|定|完善|填写|更新|编写|撰写|添加|完成|续)|稍后补充|暂无内容"
    r"|占位符?)"
    r"|请?在?此处填写\w*|未定|準備中|後で書く|작성 예정|(?:inhalt )?folgt|platzhalter"
    r"|à (?:compléter|venir|rédiger)|por (?:completar|definir)|próximamente|em breve|da completare"
    r"|дописать|будет дополнено"
)
# What a line is, each in the group of its letter.
GRADES = (
    # It says nothing: a terminal's codes, a border, the frame of a LaTeX document, an empty body.
    r"(?i)(?:(?:\x1b\[[0-?]*[@-~]|[-|:*_=> ]{3,}$|>$|\\(?:documentclass|usepackage|maketitle"
    r"|begin|end)\S*|pass){0,9})"
    # It is a filler, perhaps behind a number or a label.
    rf"|(?P<F>(?:\d+[.)] |[^\d:：]{{1,30}}[:：])?(?:[\W_]{{0,12}}(?:{_ONE_FILLER})"
    rf"(?![^\W_])){{1,4}}[\W_]*"
    r"|(?=.*(?:\.\.\.|\?\?\?))[\W_]*)"
    # It is an instruction. Several in a row are a list of things to do.
    rf"|(?P<I>\W*{_MARK}(?:\(\w+\))?\W+(?:(?:{_WRITE}|complete|finish|describe)\b|补充|填写).*)"
    # It is no answer, if it stands under one heading after another.
    r"|(?P<N>\W*(?:n/?a|pending|unknown|empty|in progress|暂无|pendiente)\W*)"
    # It is a label: a few words, which may be a heading or the content.
    r"|(?P<L>(?![-*+] )(?:\d+[.)、] *)?[^\d.!?。,，:：]{1,40}(?:[:：]\**)?|\\"
    r"(?:sub)*section\*?\{.*\})"
)
COMMENT = r"\s*(?:#|//|/\*|\*|--|;|<!--|\"\"\"|\'\'\')"
EMPTY_VALUE = r'\s*(?:(?P<list>\[\s*\])|\[?\{\s*\}\]?|null|undefined|"\s*")\s*'
NO_BODY = (
    r"(?![^\0]*<script)[^\0]{0,2000}?<body>\s*(?:</body>|"
    r"(?:<h[1-6]>[^<]{0,200}</h[1-6]>\s*){3,}</body>)"
)
# A page's head and headings, and the tags that show nothing by themselves.
NOT_TEXT = (
    r"(?is)<(head|style|h[1-6])\b.*?(?:</\1>|\Z)|<(?!script|img|svg|canvas|video|iframe|input"
    r"|a\b)[^>]*>?|&\w+;"
)
