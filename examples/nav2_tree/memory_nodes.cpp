// The memory's services as nodes of Nav2's behaviour trees. go_to_object.xml uses them.

#include <deque>
#include <memory>
#include <string>

#include "behaviortree_cpp/bt_factory.h"
#include "nav2_behavior_tree/bt_service_node.hpp"
#include "tagmem_ros/srv/find.hpp"
#include "tagmem_ros/srv/record.hpp"

namespace tagmem_nav2_tree
{

using nav2_behavior_tree::BtServiceNode;
using tagmem_ros::msg::Match;
using tagmem_ros::srv::Find;
using tagmem_ros::srv::Record;
using Matches = std::shared_ptr<std::deque<Match>>;

// Succeeds if the memory has a place to drive to. The surest comes first, and the alternatives last.
class FindObject : public BtServiceNode<Find>
{
public:
  FindObject(const std::string & name, const BT::NodeConfig & config)
  : BtServiceNode(name, config) {}

  static BT::PortsList providedPorts()
  {
    return providedBasicPorts({BT::InputPort<std::string>("query"), BT::OutputPort<Matches>("matches")});
  }

  void on_tick() override
  {
    request_->query = getInput<std::string>("query").value();
    request_->omit_images = true;
  }

  BT::NodeStatus on_completion(std::shared_ptr<Find::Response> answer) override
  {
    auto matches = std::make_shared<std::deque<Match>>();
    for (const auto * group : {&answer->matches, &answer->alternatives}) {
      for (const auto & match : *group) {
        if (match.has_viewpoint) {
          matches->push_back(match);
        }
      }
    }
    setOutput("matches", matches);
    return matches->empty() ? BT::NodeStatus::FAILURE : BT::NodeStatus::SUCCESS;
  }
};

// Takes the next of the matches, with the pose to see it from. Fails when none is left.
class NextMatch : public BT::SyncActionNode
{
public:
  using BT::SyncActionNode::SyncActionNode;

  static BT::PortsList providedPorts()
  {
    return {
      BT::InputPort<Matches>("matches"), BT::OutputPort<Match>("match"),
      BT::OutputPort<geometry_msgs::msg::PoseStamped>("viewpoint")};
  }

  BT::NodeStatus tick() override
  {
    const auto matches = getInput<Matches>("matches").value();
    if (matches->empty()) {
      return BT::NodeStatus::FAILURE;
    }
    setOutput("match", matches->front());
    setOutput("viewpoint", matches->front().viewpoint);
    matches->pop_front();
    return BT::NodeStatus::SUCCESS;
  }
};

// Tells the memory what happened at a match: navigate, see, miss or pick.
class ReportAction : public BtServiceNode<Record>
{
public:
  ReportAction(const std::string & name, const BT::NodeConfig & config)
  : BtServiceNode(name, config) {}

  static BT::PortsList providedPorts()
  {
    return providedBasicPorts({BT::InputPort<std::string>("verb"), BT::InputPort<Match>("match")});
  }

  void on_tick() override
  {
    const auto match = getInput<Match>("match").value();
    auto & event = request_->events.emplace_back();
    event.verb = getInput<std::string>("verb").value();
    event.room = match.room;
    event.surface = match.surface;
    if (event.verb != "navigate") {
      event.object = match.object;
      event.instance = match.instance;
    }
  }

  BT::NodeStatus on_completion(std::shared_ptr<Record::Response> reply) override
  {
    return reply->success ? BT::NodeStatus::SUCCESS : BT::NodeStatus::FAILURE;
  }
};

}  // namespace tagmem_nav2_tree

BT_REGISTER_NODES(factory)
{
  factory.registerNodeType<tagmem_nav2_tree::FindObject>("FindObject");
  factory.registerNodeType<tagmem_nav2_tree::NextMatch>("NextMatch");
  factory.registerNodeType<tagmem_nav2_tree::ReportAction>("ReportAction");
}
