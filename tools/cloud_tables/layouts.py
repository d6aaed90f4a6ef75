"""What the hand-written specs in `rules/commands` provide for the generated tables to use."""

from dataclasses import dataclass, field

from .verdicts import matches


@dataclass(frozen=True)
class Base:
    """The templates of a product."""

    #: For the product itself.
    product: str
    #: For a group beneath it that needs a declaration of its own.
    group: str
    #: Patterns for the verbs that both take for reads.
    reads: tuple[str, ...]
    #: Groups that both declare, with all that is beneath them.
    declared: tuple[str, ...] = ()


@dataclass(frozen=True)
class Layout:
    #: Patterns for the verbs that are judged by the models. All others are left to the templates.
    judged: tuple[str, ...]
    default: Base
    products: dict[str, Base] = field(default_factory=dict)
    #: Products that are written by hand or stay `exec`.
    skipped: tuple[str, ...] = ()

    def base(self, product: str) -> Base:
        return self.products.get(product, self.default)

    def judges(self, product: str, verb: str) -> bool:
        return matches(verb, self.judged + self.base(product).reads)


def names(text: str) -> list[str]:
    return text.split()


AWS_READS = (
    *("describe-*", "list-*", "get-*", "batch-get-*", "batch-describe-*", "head-*", "lookup-*", "search-*"),
    *("simulate-*", "validate-*", "filter-log-events", "query", "scan", "tail"),
)
#: Of these products, the changing verbs are known too. Rules depend on that, so none may be taken out.
AWS_KNOWN = names("""
    accessanalyzer account acm apigateway apigatewayv2 application-autoscaling apprunner appsync athena autoscaling
    backup batch bedrock budgets ce cloudformation cloudtrail cloudwatch codeartifact codebuild codecommit
    codepipeline cognito-idp dynamodb ec2 ecr ecr-public ecs efs eks elasticache elasticbeanstalk elb elbv2 es events
    firehose guardduty iam kafka kinesis kms logs opensearch organizations pricing rds redshift
    resourcegroupstaggingapi route53 route53domains s3control scheduler secretsmanager securityhub service-quotas
    servicediscovery ses sesv2 sns sqs sso sso-admin stepfunctions sts wafv2 xray
""")
AWS_OWN = ["amplify", "cloudfront", "glue", "lambda", "s3api", "sagemaker", "ssm"]

GCLOUD_READS = (
    *("list", "describe", "read", "tail", "log", "get-iam-policy", "get-ancestors", "get-health"),
    *("get-server-config", "get-serial-port-output", "list-instances", "list-tags", "describe-from-family"),
)
GCLOUD_KNOWN = names("""
    artifacts billing container dataflow dataproc deploy dns filestore firestore iam kms logging monitoring
    organizations projects pubsub redis resource-manager secrets services spanner sql tasks workflows
""")
GCLOUD_OWN = {
    **dict.fromkeys(["app", "builds", "functions", "run", "scheduler"], "gcloud_deployments"),
    "compute": "gcloud_compute",
    "storage": "gcloud_buckets",
}

AZ_READS = (
    *("list", "show", "exists", "get-instance-view", "get-upgrades", "get-versions", "list-ip-addresses"),
    *("list-locations", "list-sizes", "list-skus", "list-usage", "show-tags"),
)
AZ_KNOWN = names("""
    account ad aks appservice cosmosdb deployment disk eventhubs feature functionapp group identity image
    lock monitor mysql network policy postgres provider redis resource role servicebus snapshot sql vm vmss webapp
""")
AZ_SECRETS = (
    *(
        "keys",
        "credential",
        "appsettings",
        "connection-string",
        "shared-key",
        "token",
        "auth",
        "sas-definition",
    ),
    *("vpn-connection", "express-route", "key", "secret"),
)


def aws_base(template: str) -> Base:
    return Base(template, template, AWS_READS)


def gcloud_base(template: str) -> Base:
    return Base(f"{template}, gcloud_groups", template, GCLOUD_READS)


def az_base(template: str, *declared: str) -> Base:
    return Base(f"{template}, az_groups", template, AZ_READS, AZ_SECRETS + declared)


LAYOUTS = {
    "aws": Layout(
        judged=(),
        default=aws_base("aws_service"),
        products=dict.fromkeys(AWS_KNOWN, aws_base("aws_verbs"))
        | {name: aws_base(f"aws_{name}") for name in AWS_OWN},
        # Its commands install and read files on this machine.
        skipped=("agent-toolkit",),
    ),
    "gcloud": Layout(
        judged=("list-*", "describe-*"),
        default=Base("gcloud_product", "gcloud_product", ("list", "describe", "get-iam-policy")),
        products=dict.fromkeys(GCLOUD_KNOWN, gcloud_base("gcloud_verbs"))
        | {name: gcloud_base(template) for name, template in GCLOUD_OWN.items()},
        # The first four are written by hand, and the rest work on this machine's files and programs.
        skipped=("auth", "components", "config", "topic", "code", "emulators", "orchestration-pipelines"),
    ),
    "az": Layout(
        judged=("list-*", "show-*"),
        default=Base("az_product", "az_product", ("list", "show", "exists")),
        products=dict.fromkeys(AZ_KNOWN, az_base("az_verbs"))
        | {name: az_base(f"az_{name}") for name in ("keyvault", "storage", "tag")}
        | {"acr": az_base("az_acr", "repository")},
        skipped=("extension", "bicep", "cache", "config"),
    ),
}
