"""Each reader on a tiny model, the tables made of it, and the check with the real binary, named by TOLLGATE."""

import json
import os
import tempfile
import textwrap
import unittest
from pathlib import Path

from . import aws, az, gcloud
from .layouts import Base, Layout
from .measure import measure
from .model import Field, Operation, Tool
from .tables import render
from .verdicts import Review


def shape(**members):
    return {"type": "structure", "members": {name: {"shape": it} for name, it in members.items()}}


def operation(output, method="POST"):
    return {"http": {"method": method}, "output": {"shape": output}}


AWS = {
    "__init__.py": "__version__ = '2.0.1'",
    "botocore/__init__.py": "('ListiSCSI', '-'): 'list-iscsi',",
    "customizations/removals.py": "on_event='building-command-table.shop', remove_commands=['list-old'],",
    "customizations/shop.py": "class Status:\n    NAME = 'get-password'",
    "botocore/data/shop/2020/service-2.json": json.dumps(
        {
            "operations": {
                "ListWebACLs": operation("Page"),
                "ListiSCSI": operation("Page"),
                "ListOld": operation("Page"),
                "DescribeUsers": operation("Users"),
                "GetImage": operation("Image"),
                "ValidateStock": operation("Page", "PUT"),
            },
            "shapes": {
                "Text": {"type": "string"},
                "Bytes": {"type": "blob"},
                "Page": shape(NextToken="Text"),
                "Users": shape(Users="UserList"),
                "UserList": {"type": "list", "member": {"shape": "User"}},
                "User": shape(Password="Text", Boss="User"),
                "Image": shape(Body="Bytes") | {"payload": "Body"},
            },
        }
    ),
}

GCLOUD = {
    "VERSION": "1.0.0\n",
    "data/cli/gcloud_completions.py": 'TREE = {"commands": {}, "flags": {}}',
    "lib/surface/shop/api_users/describe.py": "class Describe(base.DescribeCommand):\n  pass",
    "lib/surface/shop/api_users/list.yaml": """\
        - help_text: x
          request:
            collection: shop.apiUsers
          output:
            format: table(name)
        """,
    "lib/surface/shop/staff/list.py": "messages.ListStaffRequest(); AddFormat('table(name, clientSecret)')",
    "lib/surface/shop/tills/describe.py": "request = messages.GetTillRequest()",
    "lib/googlecloudsdk/generated_clients/apis/shop/v1/shop_v1_client.py": "".join(
        f"http_method='GET', method_id='shop.{name}', request_type_name='{request}', response_type_name='{response}'\n"
        for name, request, response in [
            ("apiUsers.get", "A", "User"),
            ("apiUsers.list", "ListStaffRequest", "Users"),
            ("registers.get", "GetTillRequest", "Till"),
        ]
    ),
    "lib/googlecloudsdk/generated_clients/apis/shop/v1/shop_v1_messages.py": '''\
        class Users(_messages.Message):
          users = _messages.MessageField('User', 1, repeated=True)
        class User(_messages.Message):
          clientSecret = _messages.StringField(1)
        class Till(_messages.Message):
          r"""A till.

          Fields:
            password: Input only. Opens it.
          """
          password = _messages.StringField(1)
        ''',
}

AZ = {
    "azure/cli/core/commandIndex.latest.json": '{"version": "2.0.0"}',
    "azure/cli/command_modules/shop/aaz/latest/shop/till/_show.py": """\
        @register_command("shop till show")
        class Show(AAZCommand):
            properties.password = AAZStrType(flags={"secret": True})
        """,
    "azure/cli/command_modules/shop/aaz/latest/shop/till/_list.py": """\
        class List(AAZCommand):
            properties.shared_key = AAZStrType()
        """,
    "azure/cli/command_modules/shop/commands.py": """\
        people = CliCommandType(operations_tmpl='azure.mgmt.shop.operations#PeopleOperations.{}')
        with self.command_group('shop user', people) as g:
            g.show_command('show')
            g.custom_command('list-secrets', 'unknown')
        """,
    "azure/mgmt/shop/operations/_operations.py": '''\
        class PeopleOperations:
            """People."""
            def get(self):
                """:rtype: ~azure.mgmt.shop.models.User
                :raises: x"""
                build_get_request()
        ''',
    "azure/mgmt/shop/models/_models.py": '''\
        class User(Model):
            """:ivar primary_key: Signs in.
            :vartype primary_key: str
            """
        ''',
}

LAYOUT = Layout(judged=("list-*",), default=Base("shop_product", "shop_product", ("list", "show")))
SPEC = """\
    mode plan {
        never ask
        allow query
    }
    template shop_reads {
        style open
        operands <word>...
        does query
    }
    template shop_reveals { does reveal }
    template shop_other { does exec }
    template shop_product {
        command list, show { use shop_reads }
        command "*" { use shop_other }
    }
    command shop { use shop_tables }
    """


def shop(*operations):
    return Tool("shop", "shop 1.0", list(operations))


def command(name, *fields, **others):
    return Operation(tuple(name.split()), frozenset(fields), **others)


class Tables(unittest.TestCase):
    def folder(self, files):
        root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(textwrap.dedent(text))
        return root

    def assert_verdicts(self, tool, source, expected):
        self.assertEqual(tool.source, source)
        self.assertEqual({it.name: Review().verdict(it).value for it in tool.operations}, expected)

    def measure(self, tool, tables=None):
        rules = self.folder(
            {
                "starter.policy": "",
                "spec.policy": SPEC,
                "tables.policy": tables or render(tool, LAYOUT, Review()),
            }
        )
        return measure(tool, LAYOUT, Review(), Path(os.environ["TOLLGATE"]), rules)

    def test_aws(self):
        tool = aws.read(self.folder(AWS))
        expected = {
            "shop list-web-acls": "reads",
            "shop list-iscsi": "reads",
            "shop describe-users": "reveals",
            "shop get-image": "other",
            "shop validate-stock": "reads",
            "shop get-password": "reveals",
        }
        self.assert_verdicts(tool, "awscli 2.0.1", expected)
        signs = {it.verb: it.signs_of_change for it in tool.operations if it.signs_of_change}
        self.assertEqual(signs, {"validate-stock": {"HTTP PUT"}})

    def test_gcloud(self):
        tool = gcloud.read(self.folder(GCLOUD))
        expected = {
            "shop api-users describe": "reveals",
            "shop api-users list": "reveals_in_full",
            "shop staff list": "reveals",
            "shop tills describe": "reads",
        }
        self.assert_verdicts(tool, "google-cloud-sdk 1.0.0", expected)
        self.assertNotIn(None, [it.fields for it in tool.operations])

    def test_az(self):
        expected = {
            "shop till show": "reads",
            "shop till list": "reveals",
            "shop user show": "reveals",
            "shop user list-secrets": "reveals",
        }
        self.assert_verdicts(az.read(self.folder(AZ)), "azure-cli 2.0.0", expected)

    def test_only_the_harmless_reads_pass(self):
        tool = shop(
            command("web site list"),
            command("web site list-sizes"),
            command("web site user show", Field("User", "password")),
            command("web site slot show"),
            # Here `deploy` is a command, and in `db` a group.
            command("web site deploy"),
            command("db deploy list"),
            command("db list delete"),
            command("db dump show", acts=True),
        )
        report = self.measure(tool)
        self.assertEqual([it.name for it in report.refused], ["web site user show", "db dump show"])
        self.assertEqual((len(report.counted), report.needlessly_refused, report.faults), (6, [], []))

    def test_the_check_finds_what_the_names_hide(self):
        tool = shop(
            command("web a show", signs_of_change=frozenset(["HTTP PUT"])),
            command("web b show", Field("Site", "value", "The password for the site.")),
            command("web c show", Field("Site", "macKey", sensitive=True)),
            command("web d show", summary="Creates a report."),
            command("web e show", options=frozenset(["--output-file"])),
            command("web f show", Field("Site", "name")),
        )
        self.assertEqual([fault.split()[2] for fault in self.measure(tool).faults], list("abcde"))

    def test_the_check_finds_a_command_that_is_taken_for_a_group(self):
        tables = "template shop_tables {\ncommand web {\nuse shop_product\ngroups [deploy]\n}\n}\n"
        faults = self.measure(shop(command("web deploy")), tables).faults
        self.assertIn("shop web deploy list: takes its operand for a verb", faults)
